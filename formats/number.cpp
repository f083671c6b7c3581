#include "formats/number.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/source.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

char mark_of(Decimal decimal) { return decimal == Decimal::point ? '.' : ','; }

/// Reads the longest number in C's spelling from the front of `text`, and removes it.
bool take_plain(std::string_view& text, char mark, double& value) {
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  const fast_float::parse_options options(fast_float::chars_format::general, mark);
  const auto [end, error] = fast_float::from_chars_advanced(
      text.data() + (has_plus ? 1 : 0), text.data() + text.size(), value, options);
  // Later versions of fast_float report overflow and underflow, and still give the nearest value.
  if (error == std::errc::invalid_argument) return false;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return true;
}

void note_rounding(std::string_view digits, Number& number) {
  digits.remove_prefix(digits.find_first_not_of('0'));
  number.rounded = digits != fmt::format("{:.0f}", std::abs(number.real));
  std::uint64_t magnitude = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), magnitude);
  number.residue = number.real < 0 ? -residue_of(magnitude) : residue_of(magnitude);
}

std::optional<Number> parse_plain(std::string_view text, char mark) {
  Number number;
  std::string_view rest = text;
  // `1,` is far more likely a number and a separator than a number with no fraction.
  if (!take_plain(rest, mark, number.real) || !rest.empty() || text.back() == ',') {
    return std::nullopt;
  }
  const std::string_view digits =
      text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  number.is_integer = all_digits(digits);
  if (std::abs(number.real) >= 0x1p53) {
    number.overflowed = std::isinf(number.real) && std::any_of(text.begin(), text.end(), is_digit);
    if (number.is_integer) note_rounding(digits, number);
  }
  return number;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

/// Fortran writes 1.5D+03 or 1.5Q+03, and drops the letter from 1.5-300.
void respell_fortran_exponent(std::string& text, char mark) {
  const std::size_t letter = text.find_first_of("dDqQ");
  if (letter != std::string::npos) {
    text[letter] = 'e';
  } else if (const std::size_t sign = text.find_last_of("+-");
             sign != std::string::npos && sign + 4 == text.size() && text.find(mark) < sign &&
             is_digit(text[sign - 1])) {
    text.insert(sign, "e");
  }
}

/// Takes out what separates thousands, as in 1,234,567.8 or 1'234 or 12,34,567. Returns the
/// separator, or 0 if the digits are not grouped so.
char remove_grouping(std::string& text, char mark) {
  const std::size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  std::size_t at = text.find_first_not_of("0123456789", first);
  if (at == std::string::npos || at == first || at > first + 3 || text[first] == '0') return 0;
  const char separator = text[at];
  if (separator == mark || std::string_view(",.' ").find(separator) == std::string_view::npos) {
    return 0;
  }
  std::size_t digits = 0;
  while (at < text.size() && text[at] == separator) {
    text.erase(at, 1);
    digits = std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
    if (digits != 3 && (digits != 2 || separator != ',')) return 0;
    at += digits;
  }
  return digits == 3 ? separator : '\0';
}

std::optional<Number> parse_real(std::string text, char mark) {
  const std::size_t written_size = text.size();
  if (std::string plain = text; const char separator = remove_grouping(plain, mark)) {
    std::optional<Number> number = parse_plain(plain, mark);
    if (!number) return std::nullopt;
    number->grouped = true;
    number->doubtful = (separator == ',' || separator == '.') && plain.size() + 1 == written_size &&
                       plain.find(mark) == std::string::npos;
    return number;
  }
  respell_fortran_exponent(text, mark);
  return parse_plain(text, mark);
}

/// `(1+2j)`, `1 - 2i`, `2i`, `1+2*I`, `1 + 2im`, and the `1+-2j` of older NumPy.
std::optional<Number> parse_complex(std::string_view text, char mark) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (text.ends_with("im")) text.remove_suffix(1);
  if (text.empty() || std::string_view("ijIJ").find(text.back()) == std::string_view::npos) {
    return std::nullopt;
  }
  text.remove_suffix(text.ends_with("*I") || text.ends_with("*i") ? 2 : 1);
  const auto skip_spaces = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  };
  Number number{.is_complex = true};
  const auto take_part = [&](double& part) {
    skip_spaces();
    const std::string_view before = text;
    if (!take_plain(text, mark, part)) return false;
    const std::string_view spelling = before.substr(0, before.size() - text.size());
    number.overflowed |= std::isinf(part) && is_digit(spelling.back());
    skip_spaces();
    return true;
  };

  if (!take_part(number.imaginary)) return std::nullopt;
  if (text.empty()) return number;
  number.real = number.imaginary;
  const char sign = text.front();
  text.remove_prefix(1);
  if ((sign != '+' && sign != '-') || !take_part(number.imaginary) || !text.empty()) {
    return std::nullopt;
  }
  if (sign == '-') number.imaginary = -number.imaginary;
  return number;
}

}  // namespace

std::optional<Number> parse_number(std::string_view text, Decimal decimal) {
  const char mark = mark_of(decimal);
  if (const auto number = parse_plain(text, mark)) return number;
  constexpr std::size_t kLongestRespelled = 200;
  if (text.empty() || text.size() > kLongestRespelled) return std::nullopt;
  if (const auto number = parse_complex(text, mark)) return number;

  std::string ascii(text);
  replace_all(ascii, "\xe2\x88\x92", "-");  // The minus sign of typesetters.
  replace_all(ascii, "\xe2\x80\x99", "'");
  for (const std::string_view space : {"\xe2\x80\xaf", "\xe2\x80\x89", "\xc2\xa0", "\xa0"}) {
    replace_all(ascii, space, " ");
  }
  if (const auto number = parse_complex(ascii, mark)) return number;
  return parse_real(std::move(ascii), mark);
}

double residue_of(std::uint64_t integer) {
  const auto nearest = static_cast<double>(integer);
  // The largest round up to 2^64, which wraps to 0.
  const std::uint64_t held = nearest < 0x1p64 ? static_cast<std::uint64_t>(nearest) : 0;
  return static_cast<double>(static_cast<std::int64_t>(integer - held));
}

bool is_number(std::string_view text) {
  return parse_number(text, Decimal::point) || parse_number(text, Decimal::comma);
}

bool is_missing(std::string_view text) {
  constexpr auto kSpellings = std::to_array<std::string_view>(
      {"", "na", "n/a", "#n/a", "<na>", "null", "\\n", "none", "nil", "missing", "-", "--", "?",
       ".", "\xe2\x80\x93", "\xe2\x80\x94"});
  return std::find(kSpellings.begin(), kSpellings.end(), wire::lower_case(text)) !=
         kSpellings.end();
}

bool all_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

}  // namespace skep::formats
