#include "wire/range_set.hpp"

#include <algorithm>
#include <limits>

#include "wire/error.hpp"

namespace skep::wire {

void RangeSet::insert(std::int64_t first, std::int64_t end) {
  if (first >= end) return;
  auto run = runs_.upper_bound(first);
  if (run != runs_.begin() && std::prev(run)->second >= first) --run;
  while (run != runs_.end() && run->first <= end) {
    first = std::min(first, run->first);
    end = std::max(end, run->second);
    size_ -= run->second - run->first;
    run = runs_.erase(run);
  }
  runs_.emplace_hint(run, first, end);
  size_ += end - first;
}

void RangeSet::insert(const RangeSet& other) {
  for (const auto& [first, end] : other.runs_) insert(first, end);
}

void RangeSet::erase(const RangeSet& other) {
  RangeSet rest;
  for (const auto& [first, end] : runs_) {
    for (std::int64_t from = other.next_missing(first); from < end;) {
      const auto hole = other.runs_.upper_bound(from);
      const std::int64_t to = hole == other.runs_.end() ? end : std::min(end, hole->first);
      rest.insert(from, to);
      from = other.next_missing(to);
    }
  }
  *this = std::move(rest);
}

std::int64_t RangeSet::next_missing(std::int64_t number) const {
  const auto after = runs_.upper_bound(number);
  return after == runs_.begin() ? number : std::max(number, std::prev(after)->second);
}

std::optional<std::int64_t> RangeSet::next_present(std::int64_t number) const {
  if (contains(number)) return number;
  const auto after = runs_.upper_bound(number);
  return after == runs_.end() ? std::nullopt : std::optional(after->first);
}

Value RangeSet::to_value() const {
  List lengths;
  std::int64_t position = 0;
  for (const auto& [first, end] : runs_) {
    lengths.emplace_back(first - position);
    lengths.emplace_back(end - first);
    position = end;
  }
  return lengths;
}

RangeSet RangeSet::from_value(const Value& value) {
  RangeSet set;
  std::int64_t position = 0;
  bool in_run = false;
  for (const Value& item : value.as<List>()) {
    const auto length = item.as<std::int64_t>();
    if (length < 0 || length > std::numeric_limits<std::int64_t>::max() - position) {
      throw BadInput("a set of numbers has an impossible run");
    }
    if (in_run) set.insert(position, position + length);
    position += length;
    in_run = !in_run;
  }
  return set;
}

}  // namespace skep::wire
