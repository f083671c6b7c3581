#pragma once

#include <cmath>
#include <random>

namespace skep::sim {

/// Random draws that a seed repeats with any standard library, which its distributions do not
/// promise.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : bits_(seed) {}

  std::uint64_t seed() { return bits_(); }
  double between(double low, double high) {
    return std::lerp(low, high, static_cast<double>(bits_() >> 11) * 0x1p-53);
  }
  double exponential(double mean) { return -mean * std::log(1 - between(0, 1)); }
  std::size_t below(std::size_t count) { return static_cast<std::size_t>(bits_() % count); }

 private:
  std::mt19937_64 bits_;
};

}  // namespace skep::sim
