#include "formats/delimiter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/number.hpp"
#include "formats/rows.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

char named_delimiter(const std::string& name) {
  if (name == "comma") return ',';
  if (name == "semicolon") return ';';
  if (name == "tab" || name == "\\t") return '\t';
  if (name == "space") return kAnySpace;
  if (name == "none") return kNoDelimiter;
  if (name.size() == 1 && !is_digit(name[0]) && name.find_first_of("\"'.+-") != 0) return name[0];
  throw wire::BadInput(fmt::format(
      "--delimiter cannot be {}; give comma, semicolon, tab, space, none or one character that is "
      "not part of a number",
      excerpt(name)));
}

/// The beginnings of the first lines that may hold data.
std::vector<std::string> lines_with_digits(const Source& text, std::int64_t skip_rows) {
  constexpr std::size_t kLines = 500;
  constexpr std::size_t kBytesOfEach = 500;
  std::vector<std::string> found;
  for (LineReader lines(text); found.size() < kLines && lines.next();) {
    const std::string_view line = lines.text().substr(0, kBytesOfEach);
    if (lines.number() <= skip_rows || is_comment(trimmed(line))) continue;
    const bool has_value = std::any_of(line.begin(), line.end(), is_digit) ||
                           wire::lower_case(line).find("nan") != std::string::npos ||
                           wire::lower_case(line).find("inf") != std::string::npos;
    if (has_value) found.emplace_back(line);
  }
  return found;
}

/// The bytes of `lines` that `delimiter` explains as numbers. 0 unless it splits most of the lines
/// in which it finds any.
std::size_t explained_bytes(const std::vector<std::string>& lines, char delimiter) {
  std::size_t total = 0;
  std::size_t split = 0;
  std::size_t whole = 0;
  std::vector<std::string_view> cells;
  for (const std::string& line : lines) {
    split_cells(line, delimiter, cells);
    std::size_t bytes = 0;
    bool has_words = false;
    for (const std::string_view cell : cells) {
      if (is_number(cell)) {
        bytes += cell.size() + 1;
      } else {
        has_words = true;
      }
    }
    // Spaces also part the words of a text cell, as in `room 101 east,20.5`.
    if (delimiter == kAnySpace && has_words && line.find_first_of(",;|") != std::string::npos) {
      continue;
    }
    // Or `,2` would be better explained as a fraction than as a gap and a number.
    if (delimiter == ',' && bytes > 0 && cells.front().empty()) ++bytes;
    total += bytes;
    if (bytes > 0) ++(cells.size() > 1 ? split : whole);
  }
  return split >= whole || delimiter == kNoDelimiter ? total : 0;
}

bool most_have_tabs(const std::vector<std::string>& lines) {
  const auto has_tab = [](const std::string& line) {
    return trimmed(line).find('\t') != std::string_view::npos;
  };
  return 2 * std::count_if(lines.begin(), lines.end(), has_tab) > std::ssize(lines);
}

/// If so, the lines may be aligned with a mixture of spaces and tabs.
bool spaces_part_only_numbers(const std::vector<std::string>& lines) {
  std::vector<std::string_view> cells;
  const auto all_numbers = [&](const std::string& line) {
    split_cells(line, kAnySpace, cells);
    return std::all_of(cells.begin(), cells.end(), is_number);
  };
  return 2 * std::count_if(lines.begin(), lines.end(), all_numbers) > std::ssize(lines);
}

}  // namespace

char choose_delimiter(const Source& text, const ReadOptions& options) {
  if (!options.delimiter.empty()) return named_delimiter(options.delimiter);
  const std::vector<std::string> lines = lines_with_digits(text, options.skip_rows);

  // The earlier wins a tie. `1 234` explains as many bytes split as whole, and so does `1,5`.
  std::string candidates = {'\t', ';', '|', ',', kAnySpace, kNoDelimiter};
  if (options.decimal == Decimal::comma)
    candidates = {'\t', ';', '|', kAnySpace, kNoDelimiter, ','};
  if (most_have_tabs(lines) && !spaces_part_only_numbers(lines)) std::erase(candidates, kAnySpace);

  char best = kNoDelimiter;
  std::size_t most = 0;
  for (const char candidate : candidates) {
    const std::size_t bytes = explained_bytes(lines, candidate);
    if (bytes <= most) continue;
    best = candidate;
    most = bytes;
  }
  return best;
}

CommaDoubt comma_doubt(std::span<const SampleRow> rows) {
  bool odd_zero = false;
  bool all_thousands = true;
  bool some_short_front = false;
  bool some_final_zero = false;
  bool some_long_back = false;
  bool some_third_column = false;
  for (const SampleRow& row : rows) {
    const std::string_view text = trimmed(row.text);
    if (!is_number(text)) return CommaDoubt::none;
    const std::size_t comma = text.find(',');
    if (comma == std::string_view::npos) continue;
    const std::string_view front = text.substr(0, comma);
    const std::string_view back = text.substr(comma + 1);
    // Separate numbers would not be written as -0 or 05.
    odd_zero |= front == "-0" || (back.size() > 1 && back[0] == '0' && is_digit(back[1]));
    if (!odd_zero && (!all_digits(back.substr(0, 1)) || text.find('.') != std::string_view::npos)) {
      return CommaDoubt::none;
    }
    all_thousands &= back.size() == 3 && front.size() <= 3;
    some_short_front |= front.size() < 3;
    some_final_zero |= back.ends_with('0');
    some_long_back |= back.size() > 1;
    some_third_column |= row.kinds.size() > 2;
  }
  if (odd_zero) return CommaDoubt::strong;
  if (some_third_column) return CommaDoubt::none;
  // One whole number in ten ends in 0, but a fraction need not.
  constexpr std::size_t kRowsToTell = 100;
  const bool like_fractions = rows.size() >= kRowsToTell && some_long_back && !some_final_zero;
  return (all_thousands && some_short_front) || like_fractions ? CommaDoubt::strong
                                                               : CommaDoubt::slight;
}

}  // namespace skep::formats
