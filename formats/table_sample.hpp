#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/source.hpp"

namespace skep::formats {

enum class CellKind : std::uint8_t {
  missing,
  number,
  /// Not a number, but it starts with a digit: a date, a time or a mistyped number.
  figure,
  word,
};

CellKind kind_of_cell(std::string_view cell);

/// One of a table's first rows, measured against what is usual among them.
struct SampleRow {
  std::int64_t line = 0;
  std::string text;
  std::string comment_before;
  std::vector<CellKind> kinds;
  /// Cells up to the last that is not empty.
  std::size_t used = 0;

  /// Cells, in columns that usually hold numbers, that do too.
  std::size_t numbers = 0;
  /// Text where there is usually a number, and words where there is usually a figure.
  std::size_t misfits = 0;
  /// It has a figure where there usually is one.
  bool has_usual_figure = false;
};

/// Enough of the top of a table to tell its data from what stands above it.
struct TableSample {
  /// Throws `BadInput` if no row has a number.
  TableSample(const Source& text, char delimiter, std::int64_t first_line);

  /// Whether `row` is as wide as the data, give or take separators at its end.
  [[nodiscard]] bool fits(const SampleRow& row) const {
    return row.kinds.size() >= width && row.used <= cells;
  }

  /// The cells of `row`, as views of it.
  [[nodiscard]] std::vector<std::string_view> split(const SampleRow& row) const;

  char delimiter;
  std::vector<SampleRow> rows;
  /// The usual number of cells in a row with numbers, and how many of those are ever used.
  std::size_t cells = 0;
  std::size_t width = 0;
  /// The commonest kind in each column, missing cells aside.
  std::vector<CellKind> usual;
};

}  // namespace skep::formats
