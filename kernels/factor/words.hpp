#pragma once

// Numbers below 2^64, on any processor.

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "kernels/factor/factor_table.hpp"

namespace skep::kernels::factor {

/// The value of `text`, if it is plain decimal and fits a word. `std::from_chars` would take as
/// long as factoring a small number does.
inline std::optional<std::uint64_t> parse_word(std::string_view text) {
  constexpr std::string_view kLargest = "18446744073709551615";
  if (text.empty() || (text.front() == '0' && text.size() > 1)) return std::nullopt;
  if (text.size() > kLargest.size() || (text.size() == kLargest.size() && text > kLargest)) {
    return std::nullopt;
  }
  std::uint64_t number = 0;
  for (const char c : text) {
    if (c < '0' || c > '9') return std::nullopt;
    number = number * 10 + static_cast<std::uint64_t>(c - '0');
  }
  return number;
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
