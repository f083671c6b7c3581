#pragma once

// The outline of a spectrum is all that peaks and plots need, in a few thousand points however
// long the signal is. The bins are cut into bands, and it keeps the strongest bin of each.
// So each task outlines the bins that it has, and outlines merge exactly.

#include <vector>

#include "jobs/arrays/fft.hpp"
#include "jobs/arrays/range.hpp"

namespace skep::jobs {

/// Only the first signals are outlined, which bounds the size of the job's record.
inline constexpr std::int64_t kOutlinedSignals = 16;

struct OutlinePoint {
  std::int64_t bin = 0;
  /// Infinite for a NaN too.
  double magnitude = 0;
};

struct Outline {
  /// By rising bin, at most one in each band.
  std::vector<OutlinePoint> points;

  [[nodiscard]] wire::Value to_value() const;
  static Outline from_value(const wire::Value& value);
};

/// The value of the answer's one part without a piece.
struct Outlines {
  /// For the first signals, in order.
  std::vector<Outline> signals;
  SKEP_FIELDS(signals)
};

/// How many bins, from 0, are outlined: not the mirror images of a real signal.
std::int64_t outlined_bins(const Transform& transform);

/// In cycles over the whole signal. The upper half of a complex signal's bins are negative.
std::int64_t cycles_of(std::int64_t bin, const Transform& transform);

/// The bins of the band that holds `bin`. A band is one bin, or else no wider than 0.8% of its
/// frequency and 0.2% of the plot.
Range band_of(std::int64_t bin, const Transform& transform);

/// The outline of the bins of both. The order of the two does not matter.
Outline merge(const Outline& one, const Outline& other, const Transform& transform);

}  // namespace skep::jobs
