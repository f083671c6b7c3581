#pragma once

#include <optional>

#include "jobs/context.hpp"
#include "kernels/fft/block.hpp"
#include "kernels/fft/line_fft.hpp"
#include "kernels/fft/task.hpp"

namespace skep::kernels {

/// The arithmetic of one task. Every pass takes each line through the same steps:
///
///   output = gain * rotate(transform(prepare(input)))
///
/// So one loop executes them all, and one check serves them all.
class FftRecipe {
 public:
  explicit FftRecipe(const FftTask& task);

  /// Reads the task's inputs. Comes before `prepare`.
  LineBlock load(jobs::Context& context);

  /// `index` counts the task's own lines, from 0.
  void prepare(std::int64_t index, Line line);
  void transform(Line line) { fft_(line); }
  /// Multiplies each point by a number of magnitude 1.
  void rotate(std::int64_t index, Line line) const;
  [[nodiscard]] double gain() const;

  /// What `prepare` will convolve a line with. Empty in other passes.
  [[nodiscard]] Line filter_row(std::int64_t index) const;

 private:
  [[nodiscard]] LineBlock load_rows(jobs::Context& context, std::int64_t first_input) const;
  /// How many points of a column lie before `position` in its table.
  [[nodiscard]] std::size_t points_before(std::int64_t column, std::int64_t position) const;
  void make_filter(std::int64_t column, Line line) const;
  void multiply_spectra(Line line, Line filter);

  FftTask task_;
  LineFft fft_;
  LineFft forward_{-1};
  std::optional<Roots> twiddles_;
  std::optional<Roots> chirp_;
  LineBlock filter_;
};

/// Runs a task, and returns a block that starts with its output.
LineBlock run_fft_task(const FftTask& task, jobs::Context& context);

}  // namespace skep::kernels
