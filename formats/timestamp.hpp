#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace skep::formats {

enum class DateOrder { year_first, day_first, month_first };

struct Timestamp {
  /// Since 1970 in UTC, or since midnight for a time of day. Kept apart from its fraction, because
  /// one double would blur the microseconds of a present date.
  std::int64_t seconds = 0;
  double fraction = 0;
  /// Since the year 0, and the day within that month. Both are 0 for a time of day.
  int months = 0;
  int day = 0;
};

/// Reads a date with `-`, `/` or `.` between its parts, and any time and zone after it, as in
/// `2024-03-01T12:30:00.25+01:00` or `1/3/2024 2:30 PM`. With the year first, it also reads
/// `2024-03`, `20240301` and a time by itself.
std::optional<Timestamp> parse_timestamp(std::string_view text, DateOrder order);

}  // namespace skep::formats
