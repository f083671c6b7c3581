#include "formats/rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/limits.hpp"

namespace skep::formats {
namespace {

class CellSplitter {
 public:
  CellSplitter(std::string_view row, char delimiter)
      : row_(delimiter == kAnySpace ? trimmed(row) : row), delimiter_(delimiter) {
    // MATLAB's way to end a row.
    if ((delimiter == ',' || delimiter == kAnySpace) && row_.ends_with(';'))
      row_ = trimmed(row_.substr(0, row_.size() - 1));
  }

  bool split(std::vector<std::string_view>& cells) {
    cells.clear();
    for (std::size_t at = 0; cells.size() <= limits::kRowCells; ++at) {
      at = skip_padding(at);
      cells.push_back(take_cell(at));
      if (at == row_.size()) break;
    }
    return closed_;
  }

 private:
  [[nodiscard]] bool is_delimiter(char c) const {
    return c == delimiter_ || (c == '\t' && delimiter_ == kAnySpace);
  }

  [[nodiscard]] std::size_t skip_padding(std::size_t at) const {
    while (at < row_.size() && (row_[at] == ' ' || (row_[at] == '\t' && delimiter_ != '\t'))) ++at;
    return at;
  }

  [[nodiscard]] std::size_t next_delimiter(std::size_t at) const {
    if (delimiter_ != kAnySpace) return std::min(row_.find(delimiter_, at), row_.size());
    while (at < row_.size() && !is_delimiter(row_[at])) ++at;
    return at;
  }

  /// Moves `at` from the start of a cell to the delimiter after it, or to the end of the row.
  std::string_view take_cell(std::size_t& at) {
    const std::size_t start = at;
    // Spreadsheets are told to keep a cell as it is by ="...".
    const std::size_t open = row_.substr(at).starts_with("=\"") ? at + 1 : at;
    if (open < row_.size() && (row_[open] == '"' || row_[open] == '\'')) {
      const std::size_t close = closing_quote(open);
      if (close == std::string_view::npos && row_[open] == '"') {
        closed_ = false;
        at = row_.size();
        return row_.substr(start);
      }
      if (close != std::string_view::npos) {
        at = delimiter_ == kAnySpace ? close + 1 : skip_padding(close + 1);
        if (at == row_.size() || is_delimiter(row_[at])) {
          return trimmed(row_.substr(open + 1, close - open - 1));
        }
      }
    }
    at = next_delimiter(start);
    if (delimiter_ == kAnySpace) at = end_of_spaced_complex(at);
    return trimmed(row_.substr(start, at - start));
  }

  /// A doubled quote stands for itself.
  [[nodiscard]] std::size_t closing_quote(std::size_t open) const {
    const char quote = row_[open];
    std::size_t at = row_.find(quote, open + 1);
    while (at != std::string_view::npos && at + 1 < row_.size() && row_[at + 1] == quote) {
      at = row_.find(quote, at + 2);
    }
    return at;
  }

  /// MATLAB shows a complex number as `1.5 - 2.5i`. `end` is where its real part would end.
  [[nodiscard]] std::size_t end_of_spaced_complex(std::size_t end) const {
    const std::size_t sign = skip_padding(end);
    if (sign + 2 >= row_.size() || (row_[sign] != '+' && row_[sign] != '-') ||
        row_[sign + 1] != ' ') {
      return end;
    }
    const std::size_t last = next_delimiter(skip_padding(sign + 1));
    const std::string_view number = row_.substr(0, last);
    return number.ends_with('i') || number.ends_with('j') || number.ends_with("im") ? last : end;
  }

  std::string_view row_;
  char delimiter_;
  bool closed_ = true;
};

}  // namespace

bool split_cells(std::string_view row, char delimiter, std::vector<std::string_view>& cells) {
  return CellSplitter(row, delimiter).split(cells);
}

bool is_comment(std::string_view line) {
  if (!line.starts_with('#')) return line.starts_with('%') || line.starts_with("//");
  constexpr auto kErrors = std::to_array<std::string_view>(
      {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"});
  return std::none_of(kErrors.begin(), kErrors.end(),
                      [&](std::string_view error) { return line.starts_with(error); });
}

bool RowReader::next() {
  comment_before_.clear();
  blanks_before_ = {};
  while (lines_.next()) {
    line_ = lines_.number();
    if (line_ < first_line_) continue;
    text_ = lines_.text();
    if (const std::string_view line = trimmed(text_); is_comment(line)) {
      comment_before_ = trimmed(line.substr(line.starts_with("//") ? 2 : 1));
      comments_.add(line_);
      continue;
    }
    if (!split_cells(text_, delimiter_, cells_)) join_quoted_lines();
    if (cells_.size() > limits::kRowCells) {
      source_.refuse(line_, fmt::format("the row has more than the limit of {} cells; put one "
                                        "value on each line",
                                        limits::kRowCells));
    }
    if (!holds_nothing()) return true;
    blanks_before_.add(line_);
  }
  return false;
}

void RowReader::join_quoted_lines() {
  constexpr std::int64_t kMostLines = 100;
  joined_ = text_;
  do {
    if (!lines_.next() || lines_.number() - line_ >= kMostLines ||
        joined_.size() + lines_.text().size() > limits::kLineBytes) {
      source_.refuse(line_, "a quote is opened here and not closed");
    }
    (joined_ += ' ') += lines_.text();
  } while (!split_cells(joined_, delimiter_, cells_));
  text_ = joined_;
}

bool RowReader::holds_nothing() const {
  // A lone "" is how pandas writes a missing value in a table of one column.
  if (cells_.size() == 1) return trimmed(text_).empty();
  return std::all_of(cells_.begin(), cells_.end(), [](std::string_view c) { return c.empty(); });
}

}  // namespace skep::formats
