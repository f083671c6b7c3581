#include "wire/text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "wire/error.hpp"
#include "wire/limits.hpp"

namespace skep::wire {
namespace {

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
std::size_t sequence_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  // Narrower ranges for the second byte shut out overlong forms, surrogates and > U+10FFFF.
  const unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

struct Unit {
  std::string_view suffix;
  double scale;
};

/// It is cut to `most`.
std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const Unit> units,
                                           double most) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  for (const Unit& unit : units) {
    if (unit.suffix == std::string_view(rest, end) && number * unit.scale < 1e17)
      return std::llround(std::min(number * unit.scale, most));
  }
  return std::nullopt;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool is_utf8(std::string_view text) {
  unsigned char any = 0;
  for (const char c : text) any |= static_cast<unsigned char>(c);
  if ((any & 0x80) == 0) return true;
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string to_utf8(std::string text) {
  if (is_utf8(text)) return text;
  std::string mended;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = sequence_length(rest);
    mended += length == 0 ? "\xef\xbf\xbd" : rest.substr(0, length);
    rest.remove_prefix(length == 0 ? 1 : length);
  }
  return mended;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::size_t length = sequence_length(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    const bool c1_control =
        length == 2 && lead == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0;
    if (length == 0 || lead < 0x20 || lead == 0x7f || c1_control) {
      shown += lead == '\n' ? "\\n" : lead == '\t' ? "\\t" : fmt::format("\\x{:02x}", lead);
      length = 1;
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return shown;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(bytes.size() * 2);
  for (const std::uint8_t byte : bytes) {
    hex += kDigits[byte >> 4];
    hex += kDigits[byte & 15];
  }
  return hex;
}

bool from_hex(std::string_view hex, std::span<std::uint8_t> bytes) {
  if (hex.size() != bytes.size() * 2) return false;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* pair = hex.data() + 2 * i;
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2) return false;
  }
  return true;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (;; text.remove_prefix(parts.back().size() + 1)) {
    parts.emplace_back(text.substr(0, text.find(separator)));
    if (parts.back().size() == text.size()) return parts;
  }
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || rest != end || number < least || number > most) {
    throw BadInput(
        fmt::format("'{}' is not a whole number from {} to {}", printable(text), least, most));
  }
  return number;
}

double parse_positive(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || !std::isfinite(number) ||
      number <= 0) {
    throw BadInput(fmt::format("'{}' is not a number above 0", printable(text)));
  }
  return number;
}

Duration parse_duration(std::string_view text) {
  constexpr auto kUnits = std::to_array<Unit>(
      {{"", 1e6}, {"ms", 1e3}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}, {"d", 86400e6}});
  if (const auto micros =
          parse_quantity(text, kUnits, static_cast<double>(limits::kLongest.count())))
    return Duration(*micros);
  throw BadInput(
      fmt::format("'{}' is not a duration; write it like 500ms, 30s, 10m or 2h", printable(text)));
}

std::int64_t parse_size(std::string_view text) {
  constexpr auto kUnits =
      std::to_array<Unit>({{"", 1}, {"K", 0x1p10}, {"M", 0x1p20}, {"G", 0x1p30}, {"T", 0x1p40}});
  if (const auto bytes = parse_quantity(text, kUnits, 1e17)) return *bytes;
  throw BadInput(fmt::format("'{}' is not a size; write it like 64M or 2G", printable(text)));
}

std::string format_duration(Duration duration) {
  const auto millis = duration.count() / 1000;
  const auto seconds = millis / 1000;
  if (seconds < 1) return fmt::format("{}ms", millis);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  if (seconds < 2 * 86400) return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d", seconds / 86400);
}

std::string format_size(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  for (; size >= 1024; size /= 1024) prefixes.remove_prefix(1);
  return fmt::format("{:.1f} {}iB", size, prefixes.front());
}

std::string plural(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace skep::wire
