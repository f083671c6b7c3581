#include "kernels/factor/factor_table.hpp"

#include <bit>

#include "jobs/factor/tuning.hpp"

namespace skep::kernels::factor {
namespace {

/// Numbers sieved at a time, so that their entries stay in the processor's cache.
constexpr std::uint32_t kSegment = 1U << 16;
constexpr std::uint32_t kTableRoot = 1U << 12;
static_assert(kTableRoot * kTableRoot >= jobs::factor::kTableLimit);
static_assert(std::has_single_bit(jobs::factor::kTableLimit));

}  // namespace

std::vector<std::uint32_t> odd_primes_below(std::uint32_t limit) {
  std::vector<std::uint32_t> primes;
  std::vector<char> composite(limit);
  for (std::uint32_t number = 3; number < limit; number += 2) {
    if (composite[number] != 0) continue;
    primes.push_back(number);
    for (std::uint32_t at = 3 * number; at < limit; at += 2 * number) composite[at] = 1;
  }
  return primes;
}

void FactorTable::miss(std::uint64_t number) {
  if (number >= jobs::factor::kTableLimit) return;
  const std::uint32_t wanted =
      std::max(kSegment, std::bit_ceil(static_cast<std::uint32_t>(number) + 1));
  if (++misses_ >= (wanted - limit_) / jobs::factor::kTableEntriesPerMiss) grow(wanted);
}

void FactorTable::grow(std::uint32_t limit) {
  // The smallest primes go last, and overwrite the larger ones.
  std::vector<std::uint32_t> primes = odd_primes_below(kTableRoot);
  std::reverse(primes.begin(), primes.end());

  entries_.resize(limit / 2);
  for (; limit_ < limit; limit_ += kSegment) {
    const std::uint32_t end = (limit_ + kSegment) / 2;
    for (const std::uint32_t prime : primes) {
      const std::uint32_t multiplier = std::max(prime, (limit_ + prime - 1) / prime) | 1;
      for (std::uint32_t at = prime * multiplier / 2; at < end; at += prime) {
        entries_[at] = static_cast<std::uint16_t>(prime);
      }
    }
  }
  misses_ = 0;
}

}  // namespace skep::kernels::factor
