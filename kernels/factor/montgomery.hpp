#pragma once

#include <cstdint>

namespace skep::kernels::factor {

/// The upper 64 bits of a product, for processors that have no 128-bit type.
constexpr std::uint64_t high_product_by_halves(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t kHalf = 0xffff'ffff;
  const std::uint64_t low = (a & kHalf) * (b & kHalf);
  const std::uint64_t left = (a >> 32) * (b & kHalf) + (low >> 32);
  const std::uint64_t right = (a & kHalf) * (b >> 32) + (left & kHalf);
  return (a >> 32) * (b >> 32) + (left >> 32) + (right >> 32);
}

constexpr std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
#ifdef __SIZEOF_INT128__
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
#else
  return high_product_by_halves(a, b);
#endif
}

/// The inverse of an odd number modulo 2^64.
constexpr std::uint64_t word_inverse(std::uint64_t odd) {
  // An odd number is its own inverse to 3 bits, and each of Newton's steps doubles that.
  std::uint64_t inverse = odd;
  for (int bits = 3; bits < 64; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

/// Arithmetic modulo an odd word above 1, without division. The residue x is held as x * 2^64.
class Montgomery {
 public:
  explicit Montgomery(std::uint64_t modulus)
      : modulus_(modulus), inverse_(word_inverse(modulus)), one_((0 - modulus) % modulus) {
    radix_ = add(one_, one_);
    for (int bits = 1; bits < 64; bits *= 2) radix_ = multiply(radix_, radix_);
  }

  [[nodiscard]] std::uint64_t one() const { return one_; }
  [[nodiscard]] std::uint64_t residue(std::uint64_t number) const {
    return multiply(number, radix_);
  }

  [[nodiscard]] std::uint64_t add(std::uint64_t a, std::uint64_t b) const {
    return subtract(a, modulus_ - b);
  }

  [[nodiscard]] std::uint64_t subtract(std::uint64_t a, std::uint64_t b) const {
    return a - b + (a < b ? modulus_ : 0);
  }

  [[nodiscard]] std::uint64_t multiply(std::uint64_t a, std::uint64_t b) const {
    return subtract(high_product(a, b), high_product(a * b * inverse_, modulus_));
  }

  [[nodiscard]] std::uint64_t power(std::uint64_t base, std::uint64_t exponent) const {
    std::uint64_t result = one_;
    for (; exponent > 0; exponent /= 2) {
      if (exponent % 2 == 1) result = multiply(result, base);
      base = multiply(base, base);
    }
    return result;
  }

 private:
  std::uint64_t modulus_;
  std::uint64_t inverse_;
  std::uint64_t one_;
  /// The residue of 2^64.
  std::uint64_t radix_ = 0;
};

}  // namespace skep::kernels::factor
