#pragma once

// How an FFT job is cut into tasks. Pure arithmetic: no data and no numerical library.

#include <string>

#include "jobs/arrays/fft.hpp"
#include "jobs/planner.hpp"

namespace skep::kernels {

enum class FftMethod {
  whole,      ///< Each task transforms some signals by itself.
  four_step,  ///< A signal is a table, transformed first by columns and then by rows.
  bluestein,  ///< A signal becomes a convolution, padded to a table that does have factors.
};

constexpr auto names(FftMethod /*tag*/) {
  return std::to_array<std::string_view>({"whole", "four_step", "bluestein"});
}

struct FftSplit {
  FftMethod method = FftMethod::whole;
  /// The table, filled row by row. For whole signals there is one, with a row for each.
  std::int64_t height = 0;
  std::int64_t width = 0;
  /// Tasks for each table, in a stage that works on its rows and in one that works on its columns.
  std::int64_t row_groups = 1;
  std::int64_t column_groups = 1;
  SKEP_FIELDS(method, height, width, row_groups, column_groups)
};

jobs::Workload fft_workload(const jobs::Transform& transform, std::int64_t slots);

/// The split with about `tasks` tasks in a stage, or more if they would not fit in `task_memory`.
/// There is none if the job's record could not name all outputs of a stage.
std::optional<FftSplit> split_fft(const jobs::Transform& transform, std::int64_t tasks,
                                  std::int64_t task_memory);

/// In a few words, for `skep status`.
std::string describe(const FftSplit& split);

}  // namespace skep::kernels
