#pragma once

// One line of output: `N: p q r`, or `N: p q [C]` while the composite C is unfinished.

#include "wire/fields.hpp"

namespace skep::jobs::factor {

/// What is known of a number's factors, in plain decimal. Each is listed as often as it divides.
struct Factors {
  std::vector<std::string> primes;
  std::vector<std::string> composites;
  SKEP_FIELDS(primes, composites)

  /// Puts `parts` in the place of each occurrence of `composite`.
  void replace(const std::string& composite, const Factors& parts);
  /// Puts both lists in rising order.
  void sort();
};

struct Line {
  std::string number;
  Factors factors;
};

/// Whether `text` is digits only, with no needless zero in front.
bool is_plain_decimal(std::string_view text);

/// Appends the line and a newline. The factors are written in the order that they have.
void append_line(std::string& out, std::string_view number, const Factors& factors);

/// The inverse of `append_line`, without the newline. Gives nothing for any other text.
std::optional<Line> parse_line(std::string_view text);

/// Removes the first line from `text` and returns it, without its newline.
inline std::string_view pop_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace skep::jobs::factor
