#include "formats/plot_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace skep::formats {
namespace {

constexpr int kMostTicks = 10;

/// The smallest of 1, 2 and 5 times a power of ten that is at least `least`.
double round_step(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

}  // namespace

double Axis::fraction(double value) const {
  value = std::clamp(value, low, high);
  if (logarithmic) return (std::log(value) - std::log(low)) / (std::log(high) - std::log(low));
  // Halving keeps the differences finite.
  return (value / 2 - low / 2) / (high / 2 - low / 2);
}

Axis linear_axis(double low, double high) {
  constexpr double kNarrowest = 1e-300;
  if (high - low < std::max(kNarrowest, std::abs(high) * 1e-9)) {
    high = std::max(high, 0.0);
    low = std::min(low, 0.0);
    if (high - low < kNarrowest) high = 1;
  }
  Axis axis{.low = low, .high = high};
  const double step = round_step(high / kMostTicks - low / kMostTicks);
  const double first = std::ceil(low / step - 1e-6);
  for (int i = 0; first + i <= high / step + 1e-6; ++i) {
    const double value = (first + i) * step;
    axis.ticks.push_back({value, short_number(value, 12)});
  }
  return axis;
}

Axis logarithmic_axis(double low, double high) {
  Axis axis{.low = low, .high = high, .logarithmic = true};
  const int first = static_cast<int>(std::floor(std::log10(low)));
  const int last = static_cast<int>(std::ceil(std::log10(high)));
  const int stride = (last - first) / kMostTicks + 1;
  for (int exponent = first; exponent <= last; exponent += stride) {
    for (const double factor : {1.0, 2.0, 5.0}) {
      const double value = factor * std::pow(10.0, exponent);
      const bool has_room = factor == 1 || high / low < 5000;
      if (has_room && value >= low * (1 - 1e-9) && value <= high * (1 + 1e-9)) {
        axis.ticks.push_back({value, short_number(value, 1)});
      }
    }
  }
  return axis;
}

std::string short_number(double value, int digits) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size >= 1e6) return fmt::format("{:.{}g}", value, std::min(digits, 6));
  if (size >= std::pow(10.0, digits) - 0.5) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}g}", value, digits);
}

}  // namespace skep::formats
