#pragma once

#include <gmpxx.h>

#include <map>

#include "jobs/factor/line.hpp"
#include "kernels/factor/words.hpp"

namespace skep::kernels::factor {

/// The test of Baillie, Pomerance, Selfridge and Wagstaff, which no known composite passes.
bool is_probable_prime(const mpz_class& number);

/// A number of any size on its way to primes. Whatever is quick to finish is finished as soon as
/// it appears, so the composites that remain are large, and none is a perfect power.
class Reduction {
 public:
  explicit Reduction(WordFactorer& words) : words_(words) {}

  /// Takes in a positive number that nothing is known of.
  void add_number(mpz_class number);
  /// Takes in a divisor of a composite that some reduction left, `times` over.
  void add_divisor(const mpz_class& divisor, std::size_t times = 1);
  /// Takes in a composite that some reduction left, without testing it again.
  void add_composite(const mpz_class& composite) { ++composites_[composite]; }

  /// Tries these curves on every composite that remains.
  void run_curves(int family, std::int64_t first, std::int64_t end);

  /// The length of the largest composite that remains, or 0.
  [[nodiscard]] std::size_t composite_digits() const;
  /// In rising order.
  [[nodiscard]] jobs::factor::Factors factors() const;

 private:
  /// Each with its exponent.
  using Powers = std::map<mpz_class, std::size_t>;

  bool add_perfect_power(const mpz_class& number, std::size_t times);

  WordFactorer& words_;
  Powers primes_;
  Powers composites_;
};

}  // namespace skep::kernels::factor
