#include "kernels/fft/roots.hpp"

#include <bit>
#include <numbers>

namespace skep::kernels {
namespace {

/// Quarter turns are exact, and what is left of the angle is at most an eighth of a turn.
Complex root_of_unity(std::int64_t exponent, std::int64_t order, int sign) {
  const std::int64_t quarters = (4 * exponent + order / 2) / order;
  const double angle = std::numbers::pi / 2 * static_cast<double>(4 * exponent - quarters * order) /
                       static_cast<double>(order);
  Complex root = std::polar(1.0, angle);
  for (std::int64_t turn = 0; turn < quarters % 4; ++turn) root = {-root.imag(), root.real()};
  return sign < 0 ? std::conj(root) : root;
}

std::int64_t add_modulo(std::int64_t a, std::int64_t b, std::int64_t modulus) {
  return a + b >= modulus ? a + b - modulus : a + b;
}

/// By doubling, as the product may not fit in 64 bits.
std::int64_t multiply_modulo(std::int64_t a, std::int64_t b, std::int64_t modulus) {
  std::int64_t product = 0;
  for (; b > 0; b /= 2) {
    if (b % 2 != 0) product = add_modulo(product, a, modulus);
    a = add_modulo(a, a, modulus);
  }
  return product;
}

}  // namespace

Roots::Roots(std::int64_t order, int sign)
    : order_(order),
      fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(order))) / 2) {
  const std::int64_t stride = std::int64_t{1} << fine_bits_;
  for (std::int64_t exponent = 0; exponent < stride; ++exponent) {
    fine_.push_back(root_of_unity(exponent, order, sign));
  }
  for (std::int64_t exponent = 0; exponent < order; exponent += stride) {
    coarse_.push_back(root_of_unity(exponent, order, sign));
  }
}

void Roots::twiddle(Line line, std::int64_t step) const {
  std::int64_t exponent = 0;
  for (Complex& point : line) {
    point = times(point, power(exponent));
    exponent += step;
  }
}

void Roots::chirp(Line line, std::int64_t first, std::int64_t step) const {
  first = (first % order_ + order_) % order_;
  step = (step % order_ + order_) % order_;
  // The differences of a sequence of squares grow by a constant.
  std::int64_t exponent = multiply_modulo(first, first, order_);
  std::int64_t difference = multiply_modulo((2 * first + step) % order_, step, order_);
  const std::int64_t growth = multiply_modulo(2 * step % order_, step, order_);
  for (Complex& point : line) {
    point = times(point, power(exponent));
    exponent = add_modulo(exponent, difference, order_);
    difference = add_modulo(difference, growth, order_);
  }
}

}  // namespace skep::kernels
