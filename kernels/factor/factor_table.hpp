#pragma once

#include <cstdint>
#include <vector>

namespace skep::kernels::factor {

/// The odd primes below `limit`, in order.
std::vector<std::uint32_t> odd_primes_below(std::uint32_t limit);

/// The smallest prime factor of each odd number, up to a bound that starts at nothing and grows
/// with use, to `kTableLimit` at most.
class FactorTable {
 public:
  [[nodiscard]] bool covers(std::uint64_t number) const { return number < limit_; }

  /// For an odd number above 1 that the table covers.
  [[nodiscard]] std::uint32_t smallest_factor(std::uint32_t odd) const {
    const std::uint32_t entry = entries_[odd / 2];
    return entry == 0 ? odd : entry;
  }

  /// Notes that `number` is wanted and not covered. The table grows to cover it once doing without
  /// has cost as much as growing does, so a few numbers never pay for a sieve.
  void miss(std::uint64_t number);

 private:
  void grow(std::uint32_t limit);

  /// Entry i is for 2i + 1, and is 0 for a prime.
  std::vector<std::uint16_t> entries_;
  std::uint32_t limit_ = 0;
  std::uint32_t misses_ = 0;
};

}  // namespace skep::kernels::factor
