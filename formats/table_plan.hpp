#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table_head.hpp"
#include "formats/table_survey.hpp"

namespace skep::formats {

/// Everything that is decided about a table before its cells are converted.
struct TablePlan {
  TableHead head;
  TableSurvey survey;
  /// The columns that make up the array, counted from 0. There is at least one.
  std::vector<std::size_t> kept;
  std::optional<std::size_t> time;
  std::vector<std::string> notes;
};

/// Throws `BadInput`.
TablePlan plan_table(const Source& text, const ReadOptions& options);

}  // namespace skep::formats
