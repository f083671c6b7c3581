#pragma once

#include <algorithm>
#include <cstdint>

#include "wire/fields.hpp"

namespace skep::jobs {

/// The indices from `begin` up to, but without, `end`.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  SKEP_FIELDS(begin, end)

  [[nodiscard]] constexpr std::int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

constexpr std::int64_t ceil_div(std::int64_t total, std::int64_t divisor) {
  return (total + divisor - 1) / divisor;
}

/// Part `index` of `total` indices, cut into `parts` whose sizes differ by at most one.
constexpr Range share(std::int64_t total, std::int64_t parts, std::int64_t index) {
  const auto start = [&](std::int64_t i) { return total / parts * i + std::min(i, total % parts); };
  return {start(index), start(index + 1)};
}

/// The indices in both ranges. Its size is not positive if there are none.
constexpr Range overlap(Range one, Range other) {
  return {std::max(one.begin, other.begin), std::min(one.end, other.end)};
}

/// For a count or an index of something that is in memory.
constexpr std::size_t to_size(std::int64_t count) { return static_cast<std::size_t>(count); }

}  // namespace skep::jobs
