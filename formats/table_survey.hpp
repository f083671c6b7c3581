#pragma once

#include <vector>

#include "formats/read.hpp"
#include "formats/source.hpp"
#include "formats/table_head.hpp"

namespace skep::formats {

enum class ColumnKind : std::uint8_t { numbers, text, empty };

/// What the cells of a table show about its columns and its way of writing numbers.
struct TableSurvey {
  /// How many were looked at.
  std::int64_t rows = 0;
  std::vector<ColumnKind> columns;
  Decimal decimal = Decimal::point;
  /// The user or some cell has shown that 1,234 or 1.234 is a number with grouped thousands.
  bool groups_thousands = false;
  /// There are cells like 1.234, and none that shows which mark is the decimal one.
  bool decimal_is_guessed = false;
};

/// Reads the first rows of the data, and further only while something is still unknown.
TableSurvey survey_table(const Source& text, const TableHead& head, const ReadOptions& options);

}  // namespace skep::formats
