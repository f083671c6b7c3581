#include "kernels/fft/task.hpp"

#include "jobs/arrays/blocks.hpp"

namespace skep::kernels {
namespace {

bool is_column_pass(FftPass pass) {
  return pass == FftPass::columns || pass == FftPass::chirp || pass == FftPass::unchirp;
}

std::int64_t groups_per_table(const FftSplit& split, FftPass pass) {
  return is_column_pass(pass) ? split.column_groups : split.row_groups;
}

/// The task's columns, from tables that lie end to end and hold `points` each, without padding.
std::vector<wire::Piece> slice_columns(const FftTask& task, std::span<const wire::Piece> sources,
                                       std::int64_t points, std::int64_t point_bytes) {
  const jobs::Blocks blocks(sources);
  std::vector<wire::Piece> slices;
  for (std::int64_t start = task.lines.begin; start < points; start += task.split.width) {
    const std::int64_t count = std::min(task.lines.size(), points - start);
    blocks.slice((task.table * points + start) * point_bytes, count * point_bytes, slices);
  }
  return slices;
}

/// The task's rows of a table, as one slice from each group of columns.
void slice_rows(const FftTask& task, std::int64_t table, std::span<const wire::Piece> sources,
                std::vector<wire::Piece>& slices) {
  const std::int64_t groups = task.split.column_groups;
  for (std::int64_t group = 0; group < groups; ++group) {
    const std::int64_t row_bytes =
        jobs::share(task.split.width, groups, group).size() * size_of(formats::Element::complex128);
    slices.push_back(sources[jobs::to_size(table * groups + group)].slice(
        task.lines.begin * row_bytes, task.lines.size() * row_bytes));
  }
}

}  // namespace

FftPass first_pass(FftMethod method) {
  if (method == FftMethod::whole) return FftPass::whole;
  return method == FftMethod::four_step ? FftPass::columns : FftPass::chirp;
}

std::optional<FftPass> next_pass(FftPass pass) {
  if (pass == FftPass::columns) return FftPass::rows;
  if (pass == FftPass::chirp) return FftPass::convolve;
  if (pass == FftPass::convolve) return FftPass::unchirp;
  return std::nullopt;
}

bool FftTask::reads_columns() const { return is_column_pass(pass); }

bool FftTask::writes_columns() const {
  return pass == FftPass::whole ? transform.interleaved : pass != FftPass::convolve;
}

std::int64_t FftTask::line_length() const { return reads_columns() ? split.height : split.width; }

std::int64_t FftTask::output_length() const {
  return pass == FftPass::unchirp ? jobs::ceil_div(transform.length, split.width) : line_length();
}

jobs::Placement FftTask::signal_placement() const {
  return {.start = lines.begin,
          .width = lines.size(),
          .row_step = reads_columns() ? split.width : split.height};
}

jobs::Placement FftTask::answer_placement() const {
  const std::int64_t signals = transform.signals;
  const std::int64_t length = transform.length;
  if (pass == FftPass::whole) {
    if (transform.interleaved) return {lines.begin, lines.size(), signals};
    return {lines.begin * length, length, length};
  }
  const jobs::Placement own = signal_placement();
  if (transform.interleaved) {
    return {own.start * signals + table, own.width, own.row_step * signals, signals};
  }
  return {table * length + own.start, own.width, own.row_step};
}

std::int64_t FftTask::answer_points() const {
  if (pass == FftPass::whole) return lines.size() * transform.length;
  return signal_placement().count_before(transform.length);
}

std::int64_t FftStage::task_count() const {
  if (pass == FftPass::whole) return split.row_groups;
  return (transform.signals + (pass == FftPass::chirp ? 1 : 0)) * groups_per_table(split, pass);
}

FftTask FftStage::task(std::int64_t index) const {
  const std::int64_t groups = groups_per_table(split, pass);
  const std::int64_t lines = is_column_pass(pass) ? split.width : split.height;
  return {transform, split, pass, index / groups, jobs::share(lines, groups, index % groups)};
}

std::vector<wire::Piece> fft_inputs(const FftTask& task, std::span<const wire::Piece> sources) {
  const std::int64_t length = task.transform.length;
  const std::int64_t sample_bytes = size_of(task.transform.element);
  std::vector<wire::Piece> slices;
  switch (task.pass) {
    case FftPass::whole:
      jobs::Blocks(sources).slice(task.lines.begin * length * sample_bytes,
                                  task.lines.size() * length * sample_bytes, slices);
      break;
    case FftPass::columns:
    case FftPass::chirp:
      if (!task.is_filter()) slices = slice_columns(task, sources, length, sample_bytes);
      break;
    case FftPass::rows:
      slice_rows(task, task.table, sources, slices);
      break;
    case FftPass::convolve:
      slice_rows(task, task.table, sources, slices);
      slice_rows(task, task.transform.signals, sources, slices);
      break;
    case FftPass::unchirp:
      slices = slice_columns(task, sources, task.split.height * task.split.width,
                             size_of(formats::Element::complex128));
      break;
  }
  return slices;
}

}  // namespace skep::kernels
