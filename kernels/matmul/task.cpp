#include "kernels/matmul/task.hpp"

#include "jobs/arrays/blocks.hpp"

namespace skep::kernels {
namespace {

using jobs::Range;
using jobs::share;
using Pieces = std::span<const wire::Piece>;

struct Rectangle {
  Range rows;
  Range columns;
};

/// A or B, as it lies among the order's inputs.
struct Operand {
  std::int64_t offset = 0;
  std::int64_t columns = 0;
  formats::Element element = formats::Element::float64;
};

Operand operand_a(const jobs::MatmulArgs& args) { return {0, args.inner, args.a_element}; }

Operand operand_b(const jobs::MatmulArgs& args) {
  return {args.rows * args.inner * size_of(args.a_element), args.columns, args.b_element};
}

std::vector<wire::Piece> slice_operand(Pieces inputs, const Operand& operand, Rectangle block) {
  const jobs::Blocks blocks(inputs);
  const std::int64_t size = size_of(operand.element);
  const std::int64_t rows_at_once = block.columns.size() == operand.columns ? block.rows.size() : 1;
  std::vector<wire::Piece> slices;
  for (std::int64_t row = block.rows.begin; row < block.rows.end; row += rows_at_once) {
    blocks.slice(operand.offset + (row * operand.columns + block.columns.begin) * size,
                 rows_at_once * block.columns.size() * size, slices);
  }
  return slices;
}

std::vector<wire::Piece> slice_regrouped(Pieces bands, const jobs::MatmulArgs& args,
                                         Rectangle block) {
  const std::int64_t size = size_of(args.b_element);
  const std::int64_t width = block.columns.size();
  std::vector<wire::Piece> slices;
  for (std::int64_t index = 0; index < std::ssize(bands); ++index) {
    const Range band = share(args.inner, std::ssize(bands), index);
    const Range rows = overlap(band, block.rows);
    if (rows.size() <= 0) continue;
    const std::int64_t start =
        band.size() * block.columns.begin + (rows.begin - band.begin) * width;
    slices.push_back(bands[jobs::to_size(index)].slice(start * size, rows.size() * width * size));
  }
  return slices;
}

/// Tiles are numbered row by row. The panels of a tile are consecutive tasks, and so are its sums.
Rectangle tile_at(const MatmulStage& stage, std::int64_t tile) {
  const MatmulSplit& split = stage.split;
  return {share(stage.args.rows, split.down, tile / split.across),
          share(stage.args.columns, split.across, tile % split.across)};
}

/// The elements of its tile that a task of the summing stage adds up.
Range summed_elements(const MatmulStage& stage, std::int64_t index) {
  const Rectangle tile = tile_at(stage, index / stage.split.sums);
  return share(tile.rows.size() * tile.columns.size(), stage.split.sums, index % stage.split.sums);
}

client::Task regroup_task(const MatmulStage& stage, std::int64_t index, Pieces operands) {
  const jobs::MatmulArgs& args = stage.args;
  const Range rows = share(args.inner, stage.split.bands, index);
  const RegroupTask task{args.b_element, rows.size(), args.columns, stage.split.across};
  return {wire::to_value(MatmulTask(task)),
          slice_operand(operands, operand_b(args), {rows, {0, args.columns}})};
}

client::Task product_task(const MatmulStage& stage, std::int64_t index, Pieces operands,
                          Pieces bands) {
  const jobs::MatmulArgs& args = stage.args;
  const Rectangle tile = tile_at(stage, index / stage.split.panels);
  const Range panel = share(args.inner, stage.split.panels, index % stage.split.panels);
  std::vector<wire::Piece> inputs = slice_operand(operands, operand_a(args), {tile.rows, panel});
  const std::vector<wire::Piece> b_inputs =
      bands.empty() ? slice_operand(operands, operand_b(args), {panel, tile.columns})
                    : slice_regrouped(bands, args, {panel, tile.columns});
  const ProductTask task{.shape = {tile.rows.size(), panel.size(), tile.columns.size(),
                                   args.a_element, args.b_element},
                         .a_inputs = std::ssize(inputs),
                         .b_inputs = std::ssize(b_inputs)};
  inputs.insert(inputs.end(), b_inputs.begin(), b_inputs.end());
  return {wire::to_value(MatmulTask(task)), std::move(inputs)};
}

client::Task sum_task(const MatmulStage& stage, std::int64_t index, Pieces products) {
  const Range elements = summed_elements(stage, index);
  const SumTask task{stage.args.element(), stage.split.panels, elements.size()};
  const std::int64_t first = index / stage.split.sums * task.terms;
  std::vector<wire::Piece> inputs;
  for (const wire::Piece& term :
       products.subspan(jobs::to_size(first), jobs::to_size(task.terms))) {
    inputs.push_back(term.slice(elements.begin * size_of(task.element), task.output_bytes()));
  }
  return {wire::to_value(MatmulTask(task)), std::move(inputs)};
}

}  // namespace

std::optional<MatmulPass> MatmulStage::next_pass() const {
  if (pass == MatmulPass::regroup) return MatmulPass::product;
  if (pass == MatmulPass::product && split.panels > 1) return MatmulPass::sum;
  return std::nullopt;
}

std::int64_t MatmulStage::task_count() const {
  if (pass == MatmulPass::regroup) return split.bands;
  return pass == MatmulPass::product ? split.products() : split.down * split.across * split.sums;
}

client::Task MatmulStage::task(std::int64_t index, Pieces operands, Pieces sources) const {
  if (pass == MatmulPass::regroup) return regroup_task(*this, index, operands);
  if (pass == MatmulPass::product) return product_task(*this, index, operands, sources);
  return sum_task(*this, index, sources);
}

jobs::Tile MatmulStage::answer_tile(std::int64_t index) const {
  const bool is_sum = pass == MatmulPass::sum;
  const Rectangle tile = tile_at(*this, is_sum ? index / split.sums : index);
  return {.placement = {.start = tile.rows.begin * args.columns + tile.columns.begin,
                        .width = tile.columns.size(),
                        .row_step = args.columns},
          .first = is_sum ? summed_elements(*this, index).begin : 0};
}

}  // namespace skep::kernels
