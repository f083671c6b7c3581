#include "kernels/fft/outliner.hpp"

#include <cmath>
#include <limits>

namespace skep::kernels {
namespace {

double magnitude_of(Complex point) {
  const double square = std::norm(point);
  if (std::isnormal(square) || point == Complex()) return std::sqrt(square);
  return std::isnan(square) ? std::numeric_limits<double>::infinity() : std::abs(point);
}

bool nearly_equal(double one, double other) {
  return one == other ||
         std::abs(one - other) <= 1e-14 * std::min(one, other) + std::numeric_limits<double>::min();
}

/// The bins of one signal that a task's output holds.
class SignalBins {
 public:
  SignalBins(const FftTask& task, std::span<const Complex> output, std::int64_t signal)
      : transform_(task.transform), first_(output.data()) {
    if (task.pass != FftPass::whole) {
      bins_ = task.signal_placement();
    } else if (task.writes_columns()) {
      first_ += signal - task.lines.begin;
      stride_ = task.lines.size();
    } else {
      first_ += (signal - task.lines.begin) * transform_.length;
    }
  }

  [[nodiscard]] jobs::Outline outline() const {
    jobs::Outline outline;
    const std::int64_t count = bins_.count_before(jobs::outlined_bins(transform_));
    for (std::int64_t index = 0; index < count;) {
      const std::int64_t end = bins_.count_before(band_of(bins_.position(index), transform_).end);
      outline.points.push_back(strongest({index, end}));
      index = end;
    }
    return outline;
  }

  /// Whether `claimed` can stand for `own`. Rounding may choose another bin in a tie.
  [[nodiscard]] bool accepts(jobs::OutlinePoint claimed, jobs::OutlinePoint own) const {
    const jobs::Range band = band_of(own.bin, transform_);
    if (claimed.bin < band.begin || claimed.bin >= band.end) return false;
    const std::int64_t index = bins_.count_before(claimed.bin);
    return bins_.position(index) == claimed.bin && nearly_equal(claimed.magnitude, own.magnitude) &&
           nearly_equal(magnitude_of(at(index)), own.magnitude);
  }

 private:
  [[nodiscard]] Complex at(std::int64_t index) const { return first_[index * stride_]; }

  [[nodiscard]] jobs::OutlinePoint strongest(jobs::Range indices) const {
    std::int64_t best = indices.begin;
    double record = -1;
    for (std::int64_t index = indices.begin; index < indices.end; ++index) {
      const Complex point = at(index);
      // This bound on the magnitude spares most bins a square root.
      if (std::abs(point.real()) + std::abs(point.imag()) <= record) continue;
      const double magnitude = magnitude_of(point);
      if (magnitude <= record) continue;
      best = index;
      record = magnitude;
    }
    return {bins_.position(best), record};
  }

  jobs::Transform transform_;
  const Complex* first_;
  std::int64_t stride_ = 1;
  jobs::Placement bins_;
};

}  // namespace

jobs::Range outlined_signals(const FftTask& task) {
  if (next_pass(task.pass)) return {};
  const jobs::Range own =
      task.pass == FftPass::whole ? task.lines : jobs::Range{task.table, task.table + 1};
  return own.begin < jobs::kOutlinedSignals ? overlap(own, {0, jobs::kOutlinedSignals})
                                            : jobs::Range{};
}

jobs::Outlines outline_output(const FftTask& task, std::span<const Complex> output) {
  jobs::Outlines outlines;
  const jobs::Range signals = outlined_signals(task);
  for (std::int64_t signal = signals.begin; signal < signals.end; ++signal) {
    outlines.signals.push_back(SignalBins(task, output, signal).outline());
  }
  return outlines;
}

bool outlines_agree(const FftTask& task, std::span<const Complex> output,
                    const jobs::Outlines& claimed) {
  const jobs::Range signals = outlined_signals(task);
  if (std::ssize(claimed.signals) != signals.size()) return false;
  std::int64_t signal = signals.begin;
  for (const jobs::Outline& outline : claimed.signals) {
    const SignalBins bins(task, output, signal++);
    const jobs::Outline own = bins.outline();
    const auto accepts = [&](jobs::OutlinePoint one, jobs::OutlinePoint other) {
      return bins.accepts(one, other);
    };
    if (!std::equal(outline.points.begin(), outline.points.end(), own.points.begin(),
                    own.points.end(), accepts)) {
      return false;
    }
  }
  return true;
}

}  // namespace skep::kernels
