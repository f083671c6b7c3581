#pragma once

// How a product is cut into tasks. Pure arithmetic: no data and no numerical library.

#include <string>

#include "jobs/arrays/matmul.hpp"
#include "jobs/planner.hpp"

namespace skep::kernels {

/// Each task multiplies one block of A by one of B. With one block across and one panel, the tasks
/// are strips: rows of A against all of B, which give rows of the product.
struct MatmulSplit {
  /// The product is a grid of tiles, this many down and across.
  std::int64_t down = 1;
  std::int64_t across = 1;
  /// The inner dimension is cut this many ways, and a later stage adds each tile's panels up.
  std::int64_t panels = 1;
  /// Tasks for each tile in that stage, or 0 without one.
  std::int64_t sums = 0;
  /// A block of columns of B lies in as many slices as it has rows. Where that is too many, an
  /// earlier stage regroups B in this many bands of rows. Otherwise 0.
  std::int64_t bands = 0;
  SKEP_FIELDS(down, across, panels, sums, bands)

  [[nodiscard]] std::int64_t products() const { return down * across * panels; }
};

/// Rows of B that are worth a call of BLAS, if they have to be copied together for it.
std::int64_t rows_to_gather(std::int64_t columns);

jobs::Workload matmul_workload(const jobs::MatmulArgs& args);
/// Of one of the split's products.
client::Cost product_cost(const jobs::MatmulArgs& args, const MatmulSplit& split);

/// Of the splits whose tasks fit in memory, and that have at least `tasks` products or else as
/// many as can be, the one that moves the least data. There may be none. No dimension may be 0.
std::optional<MatmulSplit> split_matmul(const jobs::MatmulArgs& args, std::int64_t tasks,
                                        const client::Capacity& capacity);

/// In a few words, for `skep status`.
std::string describe(const MatmulSplit& split);

}  // namespace skep::kernels
