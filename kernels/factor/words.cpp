#include "kernels/factor/words.hpp"

#include <bit>
#include <limits>
#include <numeric>

#include "jobs/factor/tuning.hpp"
#include "kernels/factor/montgomery.hpp"

namespace skep::kernels::factor {
namespace {

/// No composite below 2^32 is a strong pseudoprime to all of the first set (Jaeschke), and none
/// below 2^64 to all of the second (Sinclair).
constexpr auto kHalfWordBases = std::to_array<std::uint64_t>({2, 7, 61});
constexpr auto kWordBases =
    std::to_array<std::uint64_t>({2, 325, 9375, 28178, 450775, 9780504, 1795265022});

/// Miller and Rabin's test, for an odd number above 1.
bool passes_strong_tests(std::uint64_t odd) {
  const Montgomery ring(odd);
  const std::uint64_t minus_one = odd - ring.one();
  const int twos = std::countr_zero(odd - 1);
  const auto passes = [&](std::uint64_t base) {
    if (base == odd) return true;
    std::uint64_t x = ring.power(ring.residue(base), odd >> twos);
    if (x == ring.one()) return true;
    for (int i = 1; i < twos && x != minus_one; ++i) x = ring.multiply(x, x);
    return x == minus_one;
  };
  return odd >> 32 == 0 ? std::all_of(kHalfWordBases.begin(), kHalfWordBases.end(), passes)
                        : std::all_of(kWordBases.begin(), kWordBases.end(), passes);
}

/// One walk of Pollard's rho in Brent's form, along x^2 + `shift`. It returns a divisor above 1,
/// which with bad luck is `composite` itself.
std::uint64_t walk_rho(std::uint64_t composite, std::uint64_t shift) {
  constexpr std::uint64_t kStepsPerGcd = 128;
  const Montgomery ring(composite);
  const auto next = [&](std::uint64_t x) { return ring.add(ring.multiply(x, x), shift); };

  std::uint64_t hare = ring.one();
  for (std::uint64_t lap = kStepsPerGcd;; lap *= 2) {
    const std::uint64_t tortoise = hare;
    for (std::uint64_t steps = 0; steps < lap; steps += kStepsPerGcd) {
      std::uint64_t replay = hare;
      std::uint64_t product = ring.one();
      for (std::uint64_t i = 0; i < kStepsPerGcd; ++i) {
        hare = next(hare);
        product = ring.multiply(product, ring.subtract(tortoise, hare));
      }
      std::uint64_t divisor = std::gcd(product, composite);
      if (divisor == 1) continue;
      if (divisor != composite) return divisor;
      // Every prime turned up within this stretch, but perhaps not at the same step.
      do {
        replay = next(replay);
        divisor = std::gcd(ring.subtract(tortoise, replay), composite);
      } while (divisor == 1);
      return divisor;
    }
  }
}

}  // namespace

std::span<const std::uint64_t> WordFactorer::factor(std::uint64_t number) {
  count_ = 0;
  if (number == 0) return {};
  for (; number % 2 == 0; number /= 2) found(2);
  if (table_.covers(number)) {
    look_up(static_cast<std::uint32_t>(number));
  } else {
    table_.miss(number);
    const std::uint64_t rest = divide_by_trial(number);
    const std::size_t in_order = count_;
    if (rest > 1) split_by_rho(rest);
    std::sort(factors_.begin() + in_order, factors_.begin() + count_);
  }
  return {factors_.data(), count_};
}

bool WordFactorer::is_prime(std::uint64_t number) {
  if (number < 3 || number % 2 == 0) return number == 2;
  if (table_.covers(number)) {
    return table_.smallest_factor(static_cast<std::uint32_t>(number)) == number;
  }
  table_.miss(number);
  return passes_strong_tests(number);
}

void WordFactorer::look_up(std::uint32_t odd) {
  while (odd > 1) {
    const std::uint32_t prime = table_.smallest_factor(odd);
    found(prime);
    odd /= prime;
  }
}

std::uint64_t WordFactorer::divide_by_trial(std::uint64_t odd) {
  if (divisors_.empty()) {
    for (const std::uint64_t prime : odd_primes_below(jobs::factor::kTrialLimit)) {
      divisors_.push_back(
          {prime, word_inverse(prime), std::numeric_limits<std::uint64_t>::max() / prime});
    }
  }
  for (const Divisor& divisor : divisors_) {
    while (odd * divisor.inverse <= divisor.largest_quotient) {
      found(divisor.prime);
      odd *= divisor.inverse;
    }
  }
  return odd;
}

void WordFactorer::split_by_rho(std::uint64_t odd) {
  constexpr std::uint64_t kSurelyPrime = jobs::factor::kTrialLimit * jobs::factor::kTrialLimit;
  if (table_.covers(odd)) return look_up(static_cast<std::uint32_t>(odd));
  if (odd < kSurelyPrime || is_prime(odd)) return found(odd);
  std::uint64_t divisor = odd;
  for (std::uint64_t shift = 1; divisor == odd; ++shift) divisor = walk_rho(odd, shift);
  split_by_rho(divisor);
  split_by_rho(odd / divisor);
}

}  // namespace skep::kernels::factor
