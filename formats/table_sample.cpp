#include "formats/table_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "formats/number.hpp"
#include "formats/rows.hpp"

namespace skep::formats {
namespace {

bool has_kind(const SampleRow& row, CellKind kind) {
  return std::find(row.kinds.begin(), row.kinds.end(), kind) != row.kinds.end();
}

std::vector<SampleRow> first_rows(const Source& text, char delimiter, std::int64_t first_line) {
  constexpr std::size_t kMostRows = 1000;
  constexpr std::size_t kFewestRows = 4;
  constexpr std::size_t kMostBytes = 1 << 20;
  std::vector<SampleRow> rows;
  std::size_t bytes = 0;
  RowReader reader(text, delimiter, first_line);
  while (rows.size() < kMostRows && (bytes < kMostBytes || rows.size() < kFewestRows) &&
         reader.next()) {
    SampleRow row{.line = reader.line(),
                  .text = std::string(reader.text()),
                  .comment_before = std::string(reader.comment_before())};
    for (const std::string_view cell : reader.cells()) {
      row.kinds.push_back(kind_of_cell(cell));
      if (!cell.empty()) row.used = row.kinds.size();
    }
    bytes += row.text.size();
    rows.push_back(std::move(row));
  }
  return rows;
}

/// 0 if no row has a number. A row without words counts double, to outweigh `Results for 2024`.
std::size_t usual_cell_count(const std::vector<SampleRow>& rows) {
  std::map<std::size_t, int> votes;
  for (const SampleRow& row : rows) {
    if (!has_kind(row, CellKind::number)) continue;
    votes[row.kinds.size()] += has_kind(row, CellKind::word) ? 1 : 2;
  }
  std::size_t usual = 0;
  for (const SampleRow& row : rows) {
    if (votes[row.kinds.size()] > votes[usual]) usual = row.kinds.size();
  }
  return usual;
}

CellKind usual_kind(const std::vector<const SampleRow*>& rows, std::size_t column) {
  std::array<int, 4> counts{};
  for (const SampleRow* row : rows) ++counts[static_cast<std::size_t>(row->kinds[column])];
  counts[static_cast<std::size_t>(CellKind::missing)] = 0;
  return static_cast<CellKind>(std::max_element(counts.begin(), counts.end()) - counts.begin());
}

void measure(SampleRow& row, const std::vector<CellKind>& usual) {
  for (std::size_t column = 0; column < std::min(row.kinds.size(), usual.size()); ++column) {
    const CellKind kind = row.kinds[column];
    if (usual[column] == CellKind::number) {
      if (kind == CellKind::number) ++row.numbers;
      if (kind == CellKind::figure || kind == CellKind::word) ++row.misfits;
    } else if (usual[column] == CellKind::figure) {
      if (kind == CellKind::figure) row.has_usual_figure = true;
      if (kind == CellKind::word) ++row.misfits;
    }
  }
}

}  // namespace

CellKind kind_of_cell(std::string_view cell) {
  if (is_number(cell)) return CellKind::number;
  if (is_missing(cell)) return CellKind::missing;
  return is_digit(cell.front()) ? CellKind::figure : CellKind::word;
}

TableSample::TableSample(const Source& text, char delimiter, std::int64_t first_line)
    : delimiter(delimiter),
      rows(first_rows(text, delimiter, first_line)),
      cells(usual_cell_count(rows)) {
  if (rows.empty()) {
    text.refuse(first_line > 1 ? "there is no data after the lines that --skip-rows passes over"
                               : "there is no data in this file");
  }
  if (cells == 0) {
    const SampleRow& shown = rows[std::min<std::size_t>(1, rows.size() - 1)];
    text.refuse(shown.line,
                fmt::format("found no numbers in {} or the lines near it; if this is a table, "
                            "name its separator with --delimiter or its start with --skip-rows",
                            excerpt(trimmed(shown.text))));
  }
  std::vector<const SampleRow*> typical;
  for (const SampleRow& row : rows) {
    if (row.kinds.size() != cells || !has_kind(row, CellKind::number)) continue;
    typical.push_back(&row);
    width = std::max(width, row.used);
  }
  for (std::size_t column = 0; column < cells; ++column) {
    usual.push_back(usual_kind(typical, column));
  }
  for (SampleRow& row : rows) measure(row, usual);
}

std::vector<std::string_view> TableSample::split(const SampleRow& row) const {
  std::vector<std::string_view> found;
  split_cells(row.text, delimiter, found);
  return found;
}

}  // namespace skep::formats
