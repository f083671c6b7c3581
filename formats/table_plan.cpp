#include "formats/table_plan.hpp"

#include <fmt/core.h>

#include "formats/columns.hpp"

namespace skep::formats {
namespace {

/// Why a column is not data. Nothing if it is, or if its cells are to be refused one by one.
std::optional<std::string_view> reason_to_leave_out(std::size_t column, const TablePlan& plan,
                                                    Use use) {
  const TableHead& head = plan.head;
  const ColumnKind kind = plan.survey.columns[column];
  if (kind == ColumnKind::empty) {
    // With no header to say otherwise, an empty column between others is a column of gaps.
    const bool is_margin = head.names.empty() ? plan.kept.empty() && plan.survey.rows > 2
                                              : use == Use::signals || head.names[column].empty();
    if (is_margin) return "empty";
  } else if (column == 0 && head.has_index) {
    return "the row index";
  } else if (kind == ColumnKind::text) {
    if (use == Use::signals) return "text";
    if (plan.kept.empty()) return "row labels";
  }
  return std::nullopt;
}

void keep_numeric_columns(const Source& text, Use use, TablePlan& plan) {
  constexpr std::int64_t kListed = 10;
  std::int64_t left_out = 0;
  std::string list;
  for (std::size_t column = 0; column < plan.head.width; ++column) {
    if (column == plan.time) continue;
    const auto reason = reason_to_leave_out(column, plan, use);
    if (!reason) {
      plan.kept.push_back(column);
    } else if (++left_out <= kListed) {
      list += fmt::format("{}{} ({})", list.empty() ? "" : ", ",
                          column_label(column, plan.head.names), *reason);
    }
  }
  if (left_out > kListed) list += fmt::format(" and {} more", left_out - kListed);
  if (plan.kept.empty()) {
    text.refuse(plan.head.first_line,
                fmt::format("there is no column of numbers, only {}; if the rows were split "
                            "wrongly, use --delimiter",
                            list));
  }
  if (left_out > 0) plan.notes.push_back(text.note("left out " + list));
}

}  // namespace

TablePlan plan_table(const Source& text, const ReadOptions& options) {
  TablePlan plan{.head = read_table_head(text, options)};
  plan.notes = std::move(plan.head.notes);
  const ColumnChoice choice = choose_columns(text, options, plan.head.width, plan.head.names);
  plan.survey = survey_table(text, plan.head, options);
  plan.time = choice.time;
  if (choice.column) {
    plan.kept = {*choice.column};
  } else {
    keep_numeric_columns(text, options.use, plan);
  }
  // Semicolons come from the countries that write a thousand as 1.000.
  if (plan.survey.decimal_is_guessed && plan.head.delimiter == ';') {
    plan.notes.push_back(text.note(
        "the point in numbers like 1.234 was read as a decimal point; if it groups thousands, use "
        "--decimal comma"));
  }
  return plan;
}

}  // namespace skep::formats
