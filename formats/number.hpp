#pragma once

#include <optional>
#include <string_view>

#include "formats/read.hpp"

namespace skep::formats {

/// A number as read from text.
struct Number {
  double real = 0;
  double imaginary = 0;
  bool is_complex = false;
  /// It was written as an integer; and as one that float64 cannot hold.
  bool is_integer = false;
  bool rounded = false;
  /// What `real` then lacks, if the integer has at most 64 bits.
  double residue = 0;
  /// It had separators between its thousands.
  bool grouped = false;
  /// It is 1,234 or 1.234, and has another value if the decimal mark is the other one.
  bool doubtful = false;
  /// It was written as a finite number beyond the range of float64.
  bool overflowed = false;
};

/// Reads all of `text` as a real or complex number, in the spellings of C, Fortran, NumPy, MATLAB
/// and spreadsheets. `nan` and `inf` are numbers.
std::optional<Number> parse_number(std::string_view text, Decimal decimal);

/// `integer` less its nearest float64.
double residue_of(std::uint64_t integer);

/// Whether `text` is a number under either decimal mark.
bool is_number(std::string_view text);

/// Whether `text` stands for a missing value: it is empty, `NA`, `null`, `-` or the like.
bool is_missing(std::string_view text);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether `text` is one or more digits and nothing else.
bool all_digits(std::string_view text);

}  // namespace skep::formats
