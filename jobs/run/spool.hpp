#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "wire/file.hpp"
#include "wire/range_set.hpp"

namespace skep::jobs::run {

/// Numbered records that have come too early. They wait on disk, since there may be any number.
class Spool {
 public:
  void put(std::int64_t number, std::string_view record);
  /// The least number from `number` on that has been put.
  [[nodiscard]] std::optional<std::int64_t> first_from(std::int64_t number) const;
  [[nodiscard]] std::string get(std::int64_t number) const;

 private:
  wire::RangeSet numbers_;
  /// Where each record starts and how long it is, at a place that follows from its number.
  wire::File places_;
  wire::File records_;
  std::int64_t end_ = 0;
};

}  // namespace skep::jobs::run
