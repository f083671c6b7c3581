#pragma once

#include <string>
#include <vector>

namespace skep::formats {

struct Tick {
  double value = 0;
  std::string label;
};

/// A range of values, and the round ones within it that get a label.
struct Axis {
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;

  /// How far along the axis `value` lies, from 0 to 1. Values beyond an end count as that end.
  [[nodiscard]] double fraction(double value) const;
};

/// An axis with no width is widened. Both ends must be finite.
Axis linear_axis(double low, double high);
/// Needs 0 < `low` < `high`, both finite.
Axis logarithmic_axis(double low, double high);

/// `value` to `digits` significant digits, with an exponent only if it is very large or small.
std::string short_number(double value, int digits);

}  // namespace skep::formats
