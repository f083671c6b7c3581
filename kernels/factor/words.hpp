#pragma once

// Numbers below 2^64, on any processor.

#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <string_view>

#include "kernels/factor/factor_table.hpp"

namespace skep::kernels::factor {

/// The value of a string of digits, if it fits a word.
inline std::optional<std::uint64_t> parse_word(std::string_view digits) {
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// Factors words by table, trial division and Pollard's rho. It is cheap to make.
class WordFactorer {
 public:
  /// The prime factors in rising order, valid until the next call. 0 and 1 have none.
  std::span<const std::uint64_t> factor(std::uint64_t number);

  /// Exact, not probable.
  bool is_prime(std::uint64_t number);

 private:
  /// An odd prime divides n exactly when n * inverse, which is then the quotient, is at most
  /// `largest_quotient`.
  struct Divisor {
    std::uint64_t prime = 0;
    std::uint64_t inverse = 0;
    std::uint64_t largest_quotient = 0;
  };

  void look_up(std::uint32_t odd);
  /// Takes out the primes below `kTrialLimit`. What it returns is 1, or has no such factor.
  std::uint64_t divide_by_trial(std::uint64_t odd);
  void split_by_rho(std::uint64_t odd);
  void found(std::uint64_t prime) { factors_[count_++] = prime; }

  FactorTable table_;
  std::vector<Divisor> divisors_;
  std::array<std::uint64_t, 64> factors_{};
  std::size_t count_ = 0;
};

}  // namespace skep::kernels::factor
