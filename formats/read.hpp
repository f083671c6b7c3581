#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/array.hpp"
#include "wire/fields.hpp"

namespace skep::formats {

/// What the array is for, which decides what becomes of text in a table.
enum class Use {
  signals,  ///< Every text column is left out, with a note.
  matrix,   ///< Row labels or an index in front are left out, with a note. Other text is refused.
};

constexpr auto names(Use /*tag*/) { return std::to_array<std::string_view>({"signals", "matrix"}); }

/// What stands in for a missing value in a table.
enum class Fill { zero, nan, previous, linear };

constexpr auto names(Fill /*tag*/) {
  return std::to_array<std::string_view>({"zero", "nan", "previous", "linear"});
}

/// The mark before a number's fraction. The other one may then group thousands.
enum class Decimal { point, comma };

constexpr auto names(Decimal /*tag*/) {
  return std::to_array<std::string_view>({"point", "comma"});
}

/// The user's choices, each named for its option. What is left unset is worked out from the file.
struct ReadOptions {
  Use use = Use::signals;
  /// `--column`: the one column or audio channel to keep, by name or by number from 1.
  std::string column;
  /// `--time`: the column, by name or number, that gives the rate. It is left out of the data.
  std::string time;

  /// `--fill`. Without it, a missing value is refused.
  std::optional<Fill> fill;
  /// `--decimal`.
  std::optional<Decimal> decimal;
  /// `--delimiter`: one character, or `comma`, `semicolon`, `tab`, `space` or `none`.
  std::string delimiter;
  /// `--header yes|no`: whether the table's first row names its columns.
  std::optional<bool> header;
  /// `--skip-rows`: lines to pass over at the top of the file.
  std::int64_t skip_rows = 0;
  SKEP_FIELDS(use, column, time, fill, decimal, delimiter, header, skip_rows)
};

/// Reads a .npy file, a table, a Matrix Market file or a recording, whichever the content shows
/// `path` to be. `-` is stdin, and pipes work. The array has at least one element.
///
/// Its data may lie in `path` itself or in `scratch_folder`, which must exist and outlive it.
/// Several calls may share one folder. Memory use does not grow with the number of rows.
///
/// Throws `wire::BadInput` for anything wrong with the file or the options, naming the file, the
/// line, the cause and the option that settles it.
Array read_array(const std::string& path, const ReadOptions& options,
                 const std::string& scratch_folder);

}  // namespace skep::formats
