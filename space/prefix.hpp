#pragma once

// Tuples and waiters are both filed under a hash of their length and leading fields, so a lookup
// never meets unrelated ones. A collision only adds a candidate, which matching then rejects.

#include <span>

#include "wire/template.hpp"

namespace skep::space {

inline constexpr std::size_t kIndexedFields = 3;

/// Where the empty template, which matches everything, is filed.
inline constexpr std::uint64_t kEveryPrefix = 0;

/// The hash of a template's length and its leading values, up to the first wildcard.
std::uint64_t prefix_of(const wire::Template& pattern);

/// The prefix of every template, but the empty one, that could match a tuple.
class Prefixes {
 public:
  explicit Prefixes(const wire::Tuple& tuple);
  [[nodiscard]] auto begin() const { return hashes_.begin(); }
  [[nodiscard]] auto end() const { return hashes_.begin() + count_; }

 private:
  std::array<std::uint64_t, kIndexedFields + 1> hashes_{};
  std::size_t count_ = 1;
};

}  // namespace skep::space
