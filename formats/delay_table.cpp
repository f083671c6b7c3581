#include "formats/delay_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/encoding.hpp"
#include "formats/number.hpp"
#include "formats/rows.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

constexpr std::size_t kMostDevices = 1000;

struct DelayRow {
  std::int64_t line = 0;
  std::vector<std::string> cells;
};

/// That of the last row, which no title or heading can upset.
char delimiter_of_delays(const Source& source) {
  std::string last;
  for (LineReader lines(source); lines.next();) {
    if (!trimmed(lines.text()).empty() && !is_comment(trimmed(lines.text()))) last = lines.text();
  }
  for (const char delimiter : {'\t', ';', '|', ','}) {
    if (last.find(delimiter) != std::string::npos) return delimiter;
  }
  return source.bytes(0, 1 << 16).find('\t') != std::string::npos ? '\t' : kAnySpace;
}

std::vector<DelayRow> delay_rows(const Source& source, char delimiter) {
  std::vector<DelayRow> rows;
  for (RowReader reader(source, delimiter, 1); reader.next();) {
    DelayRow row{reader.line()};
    for (const std::string_view cell : reader.cells()) row.cells.push_back(as_utf8(cell));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    // One cell above the table is a title.
    if (row.cells.size() > (rows.empty() ? 1 : 0)) rows.push_back(std::move(row));
    if (rows.size() > kMostDevices + 1)
      source.refuse(fmt::format("it has over {} devices", kMostDevices));
  }
  if (rows.size() < 2)
    source.refuse(
        "it needs a row of names, and then a row for each device: its name and its delays");
  return rows;
}

std::optional<double> delay_in(const std::string& cell, char delimiter, const Source& source,
                               std::int64_t line) {
  if (is_missing(cell)) return std::nullopt;
  std::optional<Number> number = parse_number(cell, Decimal::point);
  if (delimiter != ',' && cell.find(',') != std::string::npos)
    number = parse_number(cell, Decimal::comma);
  if (!number || number->is_complex || number->real < 0) {
    source.refuse(
        line, fmt::format(
                  "{} is not a delay; give a number from 0 up, or leave the cell empty for no link",
                  excerpt(cell)));
  }
  return std::isfinite(number->real) ? std::optional(number->real) : std::nullopt;
}

}  // namespace

DelayTable read_delay_table(const std::string& path, const std::string& scratch_folder) {
  const Source raw = open_source(path, scratch_folder);
  const std::optional<Encoding> encoding = text_encoding(raw);
  if (!encoding) raw.refuse("it is not text");
  const Source source = narrowed(raw, *encoding, scratch_folder);
  const char delimiter = delimiter_of_delays(source);
  const std::vector<DelayRow> rows = delay_rows(source, delimiter);

  DelayTable table{rows.front().cells};
  // The corner may be left out, as R does.
  const auto names_corner = [&](const DelayRow& row) {
    return row.cells.front() == table.names.front();
  };
  if (std::none_of(rows.begin() + 1, rows.end(), names_corner))
    table.names.erase(table.names.begin());
  const std::size_t count = table.names.size();
  for (const std::string& name : table.names) {
    if (name.empty() || std::ranges::count(table.names, name) > 1)
      source.refuse(
          rows.front().line,
          fmt::format("each column needs a name of its own, and {} is not one", excerpt(name)));
  }

  table.delays.resize(count);
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    const std::string& name = row->cells.front();
    const auto from =
        static_cast<std::size_t>(std::ranges::find(table.names, name) - table.names.begin());
    if (from == count)
      source.refuse(row->line, fmt::format("{} has a row but no column", excerpt(name)));
    if (!table.delays[from].empty())
      source.refuse(row->line, fmt::format("{} has a second row", excerpt(name)));
    if (row->cells.size() > count + 1 || (delimiter == kAnySpace && row->cells.size() <= count)) {
      source.refuse(row->line, fmt::format("it has {} for {}; write - for no link",
                                           wire::plural(std::ssize(row->cells) - 1, "delay"),
                                           wire::plural(std::ssize(table.names), "device")));
    }
    table.delays[from].resize(count);
    for (std::size_t to = 0; to + 1 < row->cells.size(); ++to)
      table.delays[from][to] = delay_in(row->cells[to + 1], delimiter, source, row->line);
  }
  for (std::size_t from = 0; from < count; ++from) {
    if (table.delays[from].empty())
      source.refuse(fmt::format("{} has a column but no row", excerpt(table.names[from])));
  }
  return table;
}

}  // namespace skep::formats
