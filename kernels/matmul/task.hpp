#pragma once

// The geometry of matmul tasks: what each one reads, and where its one output belongs.

#include <variant>
#include <vector>

#include "jobs/arrays/range.hpp"
#include "jobs/arrays/tiles.hpp"
#include "kernels/matmul/split.hpp"

namespace skep::kernels {

/// Reads a band of rows of B, and writes its blocks of columns one after another.
struct RegroupTask {
  static constexpr std::string_view kType = "regroup";
  formats::Element element = formats::Element::float64;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t blocks = 0;
  SKEP_FIELDS(element, rows, columns, blocks)

  [[nodiscard]] std::int64_t output_bytes() const { return rows * columns * size_of(element); }
};

/// Multiplies two blocks. The first `a_inputs` inputs hold A's, row by row, and the rest B's.
struct ProductTask {
  static constexpr std::string_view kType = "product";
  jobs::MatmulArgs shape;
  std::int64_t a_inputs = 0;
  std::int64_t b_inputs = 0;
  SKEP_FIELDS(shape, a_inputs, b_inputs)

  [[nodiscard]] jobs::Range a_range() const { return {0, a_inputs}; }
  [[nodiscard]] jobs::Range b_range() const { return {a_inputs, a_inputs + b_inputs}; }
  [[nodiscard]] std::int64_t output_bytes() const {
    return shape.rows * shape.columns * size_of(shape.element());
  }
};

/// Adds up `terms` inputs of `count` numbers each.
struct SumTask {
  static constexpr std::string_view kType = "sum";
  formats::Element element = formats::Element::float64;
  std::int64_t terms = 0;
  std::int64_t count = 0;
  SKEP_FIELDS(element, terms, count)

  [[nodiscard]] std::int64_t output_bytes() const { return count * size_of(element); }
};

using MatmulTask = std::variant<RegroupTask, ProductTask, SumTask>;

enum class MatmulPass { regroup, product, sum };

constexpr auto names(MatmulPass /*tag*/) {
  return std::to_array<std::string_view>({"regroup", "product", "sum"});
}

/// The plan of one stage.
struct MatmulStage {
  jobs::MatmulArgs args;
  MatmulSplit split;
  MatmulPass pass = MatmulPass::product;
  SKEP_FIELDS(args, split, pass)

  /// Nothing, if this stage's outputs are the answer.
  [[nodiscard]] std::optional<MatmulPass> next_pass() const;
  [[nodiscard]] std::int64_t task_count() const;
  /// `operands` are the order's inputs, and `sources` the outputs of the stage before, by task.
  [[nodiscard]] client::Task task(std::int64_t index, std::span<const wire::Piece> operands,
                                  std::span<const wire::Piece> sources) const;
  /// For the last stage: where the output of a task lies in the answer.
  [[nodiscard]] jobs::Tile answer_tile(std::int64_t index) const;
};

}  // namespace skep::kernels
