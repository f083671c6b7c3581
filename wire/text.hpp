#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/time.hpp"

namespace skep::wire {

/// `text` with its ASCII capitals in lower case.
std::string lower_case(std::string_view text);

bool is_utf8(std::string_view text);

/// `text` with U+FFFD in place of each byte that is not part of valid UTF-8.
std::string to_utf8(std::string text);

/// `text` made safe to show on one line of a terminal: controls and stray bytes become escapes.
std::string printable(std::string_view text);

std::string to_hex(std::span<const std::uint8_t> bytes);

/// Fills `bytes` from `hex`. False unless `hex` is exactly that many pairs of digits.
bool from_hex(std::string_view hex, std::span<std::uint8_t> bytes);

/// The parts between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

/// Reads a whole number from `least` to `most`. Throws `BadInput`.
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

/// Reads a finite number above 0. Throws `BadInput`.
double parse_positive(std::string_view text);

/// Reads `500ms`, `30s`, `1.5h` or `2d`; a bare number is seconds. It is cut to a century. Throws
/// `BadInput`.
Duration parse_duration(std::string_view text);

/// Reads `512`, `64K`, `64M`, `1.5G` or `1T`, in powers of 1024. Throws `BadInput`.
std::int64_t parse_size(std::string_view text);

/// For people: `850ms`, `12s`, `3m05s`, `2h10m`, `4d`.
std::string format_duration(Duration duration);

/// For people: `512 B`, `64.0 MiB`.
std::string format_size(std::int64_t bytes);

/// `1 task`, `2 tasks`.
std::string plural(std::int64_t count, std::string_view noun);

}  // namespace skep::wire
