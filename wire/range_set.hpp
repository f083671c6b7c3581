#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "wire/value.hpp"

namespace skep::wire {

/// A set of non-negative integers that is small when they come in runs.
class RangeSet {
 public:
  void insert(std::int64_t number) { insert(number, number + 1); }
  /// Adds [first, end).
  void insert(std::int64_t first, std::int64_t end);
  void insert(const RangeSet& other);
  void erase(const RangeSet& other);

  [[nodiscard]] bool contains(std::int64_t number) const { return next_missing(number) != number; }
  /// The least number from `number` on that is not in the set.
  [[nodiscard]] std::int64_t next_missing(std::int64_t number) const;
  /// The same for one that is.
  [[nodiscard]] std::optional<std::int64_t> next_present(std::int64_t number) const;
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t runs() const { return runs_.size(); }
  /// Over the runs, as pairs of first and end.
  [[nodiscard]] auto begin() const { return runs_.begin(); }
  [[nodiscard]] auto end() const { return runs_.end(); }

  /// A list of lengths: a gap, a run, a gap, a run, and so on, from 0.
  [[nodiscard]] Value to_value() const;
  static RangeSet from_value(const Value& value);
  bool operator==(const RangeSet&) const = default;

 private:
  std::map<std::int64_t, std::int64_t> runs_;  ///< First to end. No two touch.
  std::int64_t size_ = 0;
};

}  // namespace skep::wire
