#include "formats/table_survey.hpp"

#include <algorithm>

#include "formats/number.hpp"
#include "formats/rows.hpp"
#include "formats/table_sample.hpp"

namespace skep::formats {
namespace {

struct ColumnCounts {
  std::int32_t numbers = 0;
  std::int32_t texts = 0;

  [[nodiscard]] bool seen() const { return numbers + texts > 0; }

  /// Stray text among numbers is a mistake to report, not a reason to leave the column out.
  [[nodiscard]] ColumnKind kind() const {
    if (!seen()) return ColumnKind::empty;
    return texts > 4 * numbers ? ColumnKind::text : ColumnKind::numbers;
  }
};

/// Cells that are numbers under only one of the two decimal marks.
class DecimalVotes {
 public:
  void add(std::string_view cell) {
    if (std::none_of(cell.begin(), cell.end(), [](char c) { return c == '.' || c == ','; })) return;
    const std::optional<Number> with_point = parse_number(cell, Decimal::point);
    const std::optional<Number> with_comma = parse_number(cell, Decimal::comma);
    if (with_point && with_comma) {
      ++either_;
    } else if (with_point) {
      ++point_.count;
      point_.grouped |= with_point->grouped && cell.find(',') != std::string_view::npos;
    } else if (with_comma) {
      ++comma_.count;
      comma_.grouped |= with_comma->grouped && cell.find('.') != std::string_view::npos;
    }
  }

  [[nodiscard]] bool worth_more() const {
    constexpr std::int64_t kMostUndecided = 100'000;
    return point_.count + comma_.count == 0 && either_ < kMostUndecided;
  }

  void decide(TableSurvey& survey) const {
    const bool comma = comma_.count > point_.count;
    survey.decimal = comma ? Decimal::comma : Decimal::point;
    survey.groups_thousands = (comma ? comma_ : point_).grouped;
    survey.decimal_is_guessed = point_.count + comma_.count == 0 && either_ > 0;
  }

 private:
  struct Side {
    std::int64_t count = 0;
    bool grouped = false;
  };

  Side point_;
  Side comma_;
  std::int64_t either_ = 0;
};

}  // namespace

TableSurvey survey_table(const Source& text, const TableHead& head, const ReadOptions& options) {
  constexpr std::size_t kSurveyedCells = 50'000;
  const auto surveyed_rows =
      static_cast<std::int64_t>(std::clamp<std::size_t>(kSurveyedCells / head.width, 8, 1000));
  std::vector<ColumnCounts> counts(head.width);
  std::size_t unseen = head.width;
  DecimalVotes votes;
  TableSurvey survey;

  RowReader rows(text, head.delimiter, head.first_line);
  const bool commas_are_likely =
      !options.decimal && head.delimiter != ',' && head.delimiter != kNoDelimiter;
  for (; rows.next(); ++survey.rows) {
    const bool early = survey.rows < surveyed_rows;
    if (!early && unseen == 0 && !(commas_are_likely && votes.worth_more())) break;
    // In a lone column, a bare `3,4` may as well be a row with a cell too many.
    const bool may_vote = head.delimiter != kNoDelimiter || !options.delimiter.empty() ||
                          rows.text().find('"') != std::string_view::npos;
    for (std::size_t column = 0; column < std::min(head.width, rows.cells().size()); ++column) {
      const std::string_view cell = rows.cells()[column];
      if (may_vote && (early || votes.worth_more())) votes.add(cell);
      ColumnCounts& count = counts[column];
      if (!early && count.seen()) continue;
      const CellKind kind = kind_of_cell(cell);
      if (kind == CellKind::missing) continue;
      if (!count.seen()) --unseen;
      ++(kind == CellKind::number ? count.numbers : count.texts);
    }
  }

  for (const ColumnCounts& count : counts) survey.columns.push_back(count.kind());
  if (options.decimal) {
    survey.decimal = *options.decimal;
    survey.groups_thousands = true;
  } else {
    votes.decide(survey);
  }
  return survey;
}

}  // namespace skep::formats
