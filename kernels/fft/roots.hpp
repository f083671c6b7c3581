#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jobs/arrays/elements.hpp"

namespace skep::kernels {

using jobs::Complex;
/// The points of one transform, side by side in memory.
using Line = std::span<Complex>;

/// The plain product. `operator*` also checks for NaN, which halves the speed of these loops.
inline Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// The powers of w = exp(2 pi i sign / order), each right to a few units in the last place.
///
/// Exponents are reduced in integers, since a large angle has lost its last digits before any sine
/// is taken. A power is the product of two entries from tables of about sqrt(order).
class Roots {
 public:
  Roots(std::int64_t order, int sign);

  /// `exponent` is from 0 up to, but without, the order.
  [[nodiscard]] Complex power(std::int64_t exponent) const {
    const auto high = static_cast<std::size_t>(exponent >> fine_bits_);
    const auto low = static_cast<std::size_t>(exponent) & (fine_.size() - 1);
    return times(coarse_[high], fine_[low]);
  }

  /// Multiplies point j by w^(j step). The last exponent must be below the order.
  void twiddle(Line line, std::int64_t step) const;
  /// Multiplies point j by w^((first + j step)^2).
  void chirp(Line line, std::int64_t first, std::int64_t step) const;

 private:
  std::int64_t order_;
  int fine_bits_;
  std::vector<Complex> fine_;
  std::vector<Complex> coarse_;
};

}  // namespace skep::kernels
