#include "kernels/fft/recipe.hpp"

#include "jobs/arrays/input_stream.hpp"

namespace skep::kernels {
namespace {

int sign_of(const jobs::Transform& transform) { return transform.inverse ? 1 : -1; }

/// Bluestein's convolution goes forward and back, whichever way the job goes.
int sign_of(const FftTask& task) {
  if (task.split.method != FftMethod::bluestein) return sign_of(task.transform);
  return task.pass == FftPass::chirp ? -1 : 1;
}

}  // namespace

FftRecipe::FftRecipe(const FftTask& task) : task_(task), fft_(sign_of(task)) {
  if (!task.reads_columns()) return;
  twiddles_.emplace(task.split.height * task.split.width, sign_of(task));
  if (task.split.method == FftMethod::bluestein) {
    const int sign = sign_of(task.transform);
    chirp_.emplace(2 * task.transform.length, task.is_filter() ? -sign : sign);
  }
}

LineBlock FftRecipe::load(jobs::Context& context) {
  if (task_.pass == FftPass::convolve) filter_ = load_rows(context, task_.split.column_groups);
  if (task_.pass == FftPass::convolve || task_.pass == FftPass::rows) return load_rows(context, 0);

  LineBlock block(task_.lines.size(), task_.line_length(), task_.reads_columns());
  if (task_.is_filter()) return block;
  const jobs::Element element =
      task_.pass == FftPass::unchirp ? jobs::Element::complex128 : task_.transform.element;
  // The padding of a table is all at its end, and so at the end of any group of its columns.
  const std::int64_t count = task_.pass == FftPass::chirp
                                 ? task_.signal_placement().count_before(task_.transform.length)
                                 : std::ssize(block.points());
  const jobs::Range inputs{0, static_cast<std::int64_t>(context.input_count())};
  jobs::InputStream<Complex>(context, inputs, element).read(block.points().data(), count);
  return block;
}

LineBlock FftRecipe::load_rows(jobs::Context& context, std::int64_t first_input) const {
  const std::int64_t groups = task_.split.column_groups;
  LineBlock block(task_.lines.size(), task_.split.width, false);
  jobs::InputStream<Complex> input(context, {first_input, first_input + groups},
                                   jobs::Element::complex128);
  for (std::int64_t group = 0; group < groups; ++group) {
    const jobs::Range columns = jobs::share(task_.split.width, groups, group);
    for (std::int64_t row = 0; row < task_.lines.size(); ++row) {
      input.read(block.row(row).data() + columns.begin, columns.size());
    }
  }
  return block;
}

void FftRecipe::prepare(std::int64_t index, Line line) {
  const std::int64_t column = task_.lines.begin + index;
  if (task_.is_filter()) {
    make_filter(column, line);
  } else if (task_.pass == FftPass::chirp) {
    chirp_->chirp(line.first(points_before(column, task_.transform.length)), column,
                  task_.split.width);
  } else if (task_.pass == FftPass::convolve) {
    multiply_spectra(line, filter_.row(index));
  } else if (task_.pass == FftPass::unchirp) {
    twiddles_->twiddle(line, column);
  }
}

void FftRecipe::rotate(std::int64_t index, Line line) const {
  const std::int64_t column = task_.lines.begin + index;
  if (task_.pass == FftPass::unchirp) {
    chirp_->chirp(line, column, task_.split.width);
  } else if (task_.reads_columns()) {
    twiddles_->twiddle(line, column);
  }
}

double FftRecipe::gain() const {
  // The filter normalises the convolution, so that no value grows far beyond the answer's.
  if (task_.is_filter()) return 1 / static_cast<double>(task_.split.height * task_.split.width);
  const bool normalises = task_.transform.inverse && !next_pass(task_.pass);
  return normalises ? 1 / static_cast<double>(task_.transform.length) : 1;
}

Line FftRecipe::filter_row(std::int64_t index) const {
  return task_.pass == FftPass::convolve ? filter_.row(index) : Line();
}

std::size_t FftRecipe::points_before(std::int64_t column, std::int64_t position) const {
  return jobs::to_size(
      jobs::ceil_div(std::max<std::int64_t>(position - column, 0), task_.split.width));
}

void FftRecipe::make_filter(std::int64_t column, Line line) const {
  // The filter runs from 1 - n to n - 1. Its negative half wraps around to the end of the table.
  const std::int64_t width = task_.split.width;
  const std::int64_t points = task_.split.height * width;
  const Line head = line.first(points_before(column, task_.transform.length));
  const Line tail = line.subspan(points_before(column, points + 1 - task_.transform.length));
  std::fill(head.begin(), head.end(), 1);
  std::fill(tail.begin(), tail.end(), 1);
  chirp_->chirp(head, column, width);
  chirp_->chirp(tail, column - std::ssize(tail) * width, width);
}

void FftRecipe::multiply_spectra(Line line, Line filter) {
  forward_(line);
  forward_(filter);
  for (std::size_t i = 0; i < line.size(); ++i) line[i] = times(line[i], filter[i]);
}

LineBlock run_fft_task(const FftTask& task, jobs::Context& context) {
  FftRecipe recipe(task);
  LineBlock block = recipe.load(context);
  const double gain = recipe.gain();
  const std::size_t kept = jobs::to_size(task.output_length());
  block.for_each_line([&](std::int64_t index, Line line) {
    recipe.prepare(index, line);
    recipe.transform(line);
    recipe.rotate(index, line.first(kept));
    if (gain == 1) return;
    for (Complex& point : line.first(kept)) point *= gain;
  });
  if (task.writes_columns()) block.turn_to_columns();
  return block;
}

}  // namespace skep::kernels
