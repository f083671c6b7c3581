#include "kernels/factor/reduction.hpp"

#include "jobs/factor/tuning.hpp"
#include "kernels/factor/curves.hpp"
#include "kernels/factor/pari_factor.hpp"
#include "kernels/factor/schedule.hpp"

namespace skep::kernels::factor {
namespace {

// GMP's own conversions go through `long`, which may have 32 bits.
mpz_class from_word(std::uint64_t word) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), 1, 1, sizeof word, 0, 0, &word);
  return number;
}

std::optional<std::uint64_t> to_word(const mpz_class& number) {
  if (mpz_sizeinbase(number.get_mpz_t(), 2) > 64) return std::nullopt;
  std::uint64_t word = 0;
  mpz_export(&word, nullptr, 1, sizeof word, 0, 0, number.get_mpz_t());
  return word;
}

bool is_large(const mpz_class& number) {
  static const mpz_class least("1" + std::string(jobs::factor::kMidDigits, '0'));
  return number >= least;
}

}  // namespace

bool is_probable_prime(const mpz_class& number) {
  // From GMP 6.2 on, the test stands in for the first 24 of Miller and Rabin's rounds.
  static_assert(__GNU_MP_RELEASE >= 60200);
  constexpr int kNoFurtherRounds = 24;
  return mpz_probab_prime_p(number.get_mpz_t(), kNoFurtherRounds) != 0;
}

void Reduction::add_number(mpz_class number) {
  static const std::vector<std::uint32_t> trial = odd_primes_below(jobs::factor::kLargeTrialLimit);
  const auto take_out = [&](unsigned long prime) {
    if (mpz_divisible_ui_p(number.get_mpz_t(), prime) == 0) return;
    const mpz_class divisor = prime;
    primes_[divisor] += mpz_remove(number.get_mpz_t(), number.get_mpz_t(), divisor.get_mpz_t());
  };
  take_out(2);
  for (const std::uint32_t prime : trial) {
    if (prime >= jobs::factor::kTrialLimit && !is_large(number)) break;
    take_out(prime);
  }
  add_divisor(number);
}

void Reduction::add_divisor(const mpz_class& divisor, std::size_t times) {
  if (const auto word = to_word(divisor)) {
    for (const std::uint64_t prime : words_.factor(*word)) primes_[from_word(prime)] += times;
  } else if (add_perfect_power(divisor, times)) {
    return;
  } else if (is_probable_prime(divisor)) {
    primes_[divisor] += times;
  } else if (is_large(divisor)) {
    composites_[divisor] += times;
  } else {
    for (const std::string& prime : pari_factor(divisor.get_str(), PariMethod::complete)) {
      primes_[mpz_class(prime)] += times;
    }
  }
}

bool Reduction::add_perfect_power(const mpz_class& number, std::size_t times) {
  if (mpz_perfect_power_p(number.get_mpz_t()) == 0) return false;
  mpz_class root;
  unsigned long exponent = 2;
  while (mpz_root(root.get_mpz_t(), number.get_mpz_t(), exponent) == 0) ++exponent;
  add_divisor(root, times * exponent);
  return true;
}

void Reduction::run_curves(int family, std::int64_t first, std::int64_t end) {
  for (std::int64_t index = first; index < end; ++index) {
    const Curve curve{.family = family, .sigma = sigma_of(index), .b1 = b1_of(index)};
    for (const auto& [composite, times] : std::exchange(composites_, {})) {
      const std::optional<mpz_class> divisor = try_curve(composite, curve);
      if (!divisor) {
        composites_[composite] += times;
        continue;
      }
      // All of its powers go now, or each would cost another curve and a test of the rest.
      mpz_class rest;
      const auto exponent =
          mpz_remove(rest.get_mpz_t(), composite.get_mpz_t(), divisor->get_mpz_t());
      add_divisor(*divisor, times * exponent);
      add_divisor(rest, times);
    }
  }
}

std::size_t Reduction::composite_digits() const {
  return composites_.empty() ? 0 : composites_.rbegin()->first.get_str().size();
}

jobs::factor::Factors Reduction::factors() const {
  const auto spell_out = [](const Powers& powers) {
    std::vector<std::string> list;
    for (const auto& [base, times] : powers) list.insert(list.end(), times, base.get_str());
    return list;
  };
  return {.primes = spell_out(primes_), .composites = spell_out(composites_)};
}

}  // namespace skep::kernels::factor
