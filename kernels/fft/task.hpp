#pragma once

// The geometry of FFT tasks: which points each one reads, and where its output belongs.
//
// With a signal x as a table of H rows and W columns, and N = HW, the four-step form is
//   X[r + H k] = sum over c of  w_W^(ck) w_N^(cr) (sum over j of  w_H^(jr) x[W j + c]),
// so each column is transformed and twiddled, and then each row is transformed.
//
// Bluestein's method rests on 2jk = j^2 + k^2 - (k - j)^2. With the chirp h[j] = w_2n^(j^2),
//   X[k] = h[k] (sum over j of  x[j] h[j] f[k - j]),  where the filter f is h's conjugate.
// That convolution takes two four-step transforms and an inverse one, which share their row stage.

#include <span>
#include <vector>

#include "jobs/arrays/range.hpp"
#include "jobs/arrays/tiles.hpp"
#include "kernels/fft/split.hpp"

namespace skep::kernels {

/// What the tasks of one stage do.
enum class FftPass {
  whole,     ///< Transforms whole signals.
  columns,   ///< Four-step, first: transforms columns and twiddles them.
  rows,      ///< Four-step, last: transforms rows.
  chirp,     ///< Bluestein, first: as `columns`, on each signal times the chirp and on the filter.
  convolve,  ///< Multiplies the transforms of a signal's row and the filter's, and transforms back.
  unchirp,   ///< Bluestein, last: undoes the column stage and multiplies by the chirp.
};

constexpr auto names(FftPass /*tag*/) {
  return std::to_array<std::string_view>(
      {"whole", "columns", "rows", "chirp", "convolve", "unchirp"});
}

FftPass first_pass(FftMethod method);
/// Nothing, if the outputs of `pass` are the answer.
std::optional<FftPass> next_pass(FftPass pass);

/// A task's arguments. Its one output is a row-major block that has a row or a column for each
/// of its lines.
struct FftTask {
  jobs::Transform transform;
  FftSplit split;
  FftPass pass = FftPass::whole;
  /// Whose table it works on. The one after the last signal's is the filter's.
  std::int64_t table = 0;
  /// The rows or columns of that table that it transforms.
  jobs::Range lines;
  SKEP_FIELDS(transform, split, pass, table, lines)

  [[nodiscard]] bool is_filter() const { return table == transform.signals; }
  [[nodiscard]] bool reads_columns() const;
  [[nodiscard]] bool writes_columns() const;
  [[nodiscard]] std::int64_t line_length() const;
  /// Less than `line_length` where the rest is padding.
  [[nodiscard]] std::int64_t output_length() const;
  /// For all but whole signals: where the output's points lie in their signal.
  [[nodiscard]] jobs::Placement signal_placement() const;
  /// For a last pass: where the output lies in the answer, and how many of its points belong there.
  [[nodiscard]] jobs::Placement answer_placement() const;
  [[nodiscard]] std::int64_t answer_points() const;
};

/// The plan of one stage.
struct FftStage {
  jobs::Transform transform;
  FftSplit split;
  FftPass pass = FftPass::whole;
  SKEP_FIELDS(transform, split, pass)

  [[nodiscard]] std::int64_t task_count() const;
  [[nodiscard]] FftTask task(std::int64_t index) const;
};

/// The slices that `task` reads from `sources`: the order's inputs for a first pass, and otherwise
/// the outputs of the pass before, by task.
std::vector<wire::Piece> fft_inputs(const FftTask& task, std::span<const wire::Piece> sources);

}  // namespace skep::kernels
