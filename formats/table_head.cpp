#include "formats/table_head.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/delimiter.hpp"
#include "formats/encoding.hpp"
#include "formats/number.hpp"
#include "formats/rows.hpp"
#include "formats/table_sample.hpp"

namespace skep::formats {
namespace {

using Cells = std::vector<std::string_view>;

/// Whether the cells from `first` on are 0, 1, 2 and so on, as pandas names unnamed columns.
bool counts_from_zero(const Cells& cells, std::size_t first, std::size_t end) {
  for (std::size_t i = first; i < end; ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
  }
  return true;
}

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// As in `(s)` or `[mV]`.
bool is_unit(std::string_view cell) { return cell.empty() || cell.find_first_of("([") == 0; }

std::string name_in(std::string_view cell) {
  std::string name = as_utf8(cell);
  for (std::size_t at = 0; (at = name.find("\"\"", at)) != std::string::npos;) name.erase(at++, 1);
  return name;
}

class HeadFinder {
 public:
  HeadFinder(const Source& text, const ReadOptions& options)
      : text_(text),
        options_(options),
        sample_(text, choose_delimiter(text, options), options.skip_rows + 1),
        rows_(sample_.rows),
        head_{.delimiter = sample_.delimiter, .width = sample_.width} {}

  TableHead find() {
    const std::size_t anchor = first_clear_row();
    header_ = options_.header == false ? std::nullopt : find_header(anchor);
    if (header_) {
      start_ = *header_ + 1;
      while (start_ < anchor && is_caption(rows_[start_])) ++start_;
    } else {
      start_ = anchor;
      while (start_ > 0 && may_be_data(rows_[start_ - 1])) --start_;
      if (options_.header != false) reconsider_first_row();
    }
    if (start_ == rows_.size()) text_.refuse("there is a header, but no data under it");
    if (header_) take_names(rows_[*header_]);
    if (head_.names.empty()) check_commas();
    note_skipped();
    head_.first_line = rows_[start_].line;
    return std::move(head_);
  }

 private:
  /// The first row that is beyond doubt data.
  [[nodiscard]] std::size_t first_clear_row() const {
    const auto numeric = static_cast<std::size_t>(
        std::count(sample_.usual.begin(), sample_.usual.end(), CellKind::number));
    auto row = std::find_if(rows_.begin(), rows_.end(), [&](const SampleRow& r) {
      return sample_.fits(r) && r.misfits == 0 && 2 * r.numbers > numeric;
    });
    if (row == rows_.end()) {
      row = std::find_if(rows_.begin(), rows_.end(), [&](const SampleRow& r) {
        return sample_.fits(r) && std::count(r.kinds.begin(), r.kinds.end(), CellKind::number) > 0;
      });
    }
    return static_cast<std::size_t>(row - rows_.begin());
  }

  /// A title, a row of names or units, or a rule.
  [[nodiscard]] static bool is_caption(const SampleRow& row) {
    const bool mistyped = row.kinds.size() == 1 && row.kinds[0] == CellKind::figure &&
                          trimmed(row.text).find(' ') == std::string_view::npos;
    return row.misfits > row.numbers && !row.has_usual_figure && !mistyped;
  }

  [[nodiscard]] bool may_be_data(const SampleRow& row) const {
    if (!sample_.fits(row)) return row.misfits == 0 && (row.numbers > 0 || row.has_usual_figure);
    return options_.header == false || !is_caption(row);
  }

  [[nodiscard]] bool may_be_header(const SampleRow& row) const {
    const auto missing = std::count(row.kinds.begin(), row.kinds.end(), CellKind::missing);
    const auto is_foreign = [](char c) { return (c & 0x80) != 0; };
    return is_caption(row) && (sample_.fits(row) || lacks_index_name(row)) &&
           2 * (row.kinds.size() - static_cast<std::size_t>(missing)) >= head_.width &&
           (std::any_of(row.text.begin(), row.text.end(), is_letter) ||
            std::any_of(row.text.begin(), row.text.end(), is_foreign));
  }

  /// R, and pandas when it prints, give the row names no cell in the header.
  [[nodiscard]] bool lacks_index_name(const SampleRow& row) const {
    if (row.kinds.size() + 1 != head_.width) return false;
    if (sample_.usual[0] != CellKind::number) return true;
    const std::size_t below = static_cast<std::size_t>(&row - rows_.data()) + 1;
    const bool quoted = below < rows_.size() && rows_[below].text.starts_with('"');
    return (quoted || head_.delimiter == kAnySpace) && first_column_counts(below);
  }

  /// Whether the rows from `top` on are numbered from 0 or 1.
  [[nodiscard]] bool first_column_counts(std::size_t top) const {
    if (top + 2 > rows_.size()) return false;
    const std::size_t first = sample_.split(rows_[top])[0] == "0" ? 0 : 1;
    for (std::size_t i = top; i < rows_.size(); ++i) {
      if (sample_.split(rows_[i])[0] != std::to_string(first + i - top)) return false;
    }
    return true;
  }

  /// Of several candidates, the one with a name that the user asked for, else the lowest that is
  /// not a row of units.
  [[nodiscard]] std::optional<std::size_t> find_header(std::size_t anchor) const {
    std::optional<std::size_t> best;
    int best_rank = 0;
    for (std::size_t i = 0; i < anchor; ++i) {
      if (!may_be_header(rows_[i])) continue;
      const Cells cells = sample_.split(rows_[i]);
      const bool asked = std::any_of(cells.begin(), cells.end(), [&](std::string_view cell) {
        return !cell.empty() && !all_digits(cell) &&
               (cell == options_.column || cell == options_.time);
      });
      const int rank = asked                                              ? 3
                       : std::all_of(cells.begin(), cells.end(), is_unit) ? 0
                       : sample_.fits(rows_[i])                           ? 2
                                                                          : 1;
      if (rank < best_rank) continue;
      best = i;
      best_rank = rank;
    }
    return best;
  }

  /// With no row of words above it, the first row may yet be a header, or have one in a comment.
  void reconsider_first_row() {
    const SampleRow& row = rows_[start_];
    if (row.misfits == 0 && take_commented_names(row.comment_before)) return;
    if (options_.header == true || is_numeric_header_with_index()) {
      header_ = start_++;
      return;
    }
    if (row.misfits > 0 && !row.has_usual_figure) {
      text_.refuse(row.line,
                   fmt::format("{} has text where later rows have numbers; if it is a header use "
                               "--header yes, if a title --skip-rows {}, and otherwise correct it",
                               excerpt(trimmed(row.text)), row.line));
    }
    check_counting_row();
    if (start_ == 0) return;
    const SampleRow& above = rows_[start_ - 1];
    if (above.used > 1 && head_.delimiter != kAnySpace && above.line + 1 == row.line &&
        above.numbers == 0 && above.text.find(", ") == std::string::npos && !sample_.fits(above)) {
      text_.refuse(row.line,
                   fmt::format("the row has {} cells, and the header above it has {}; if that is "
                               "not a header, use --skip-rows {}",
                               head_.width, above.used, above.line));
    }
  }

  /// NumPy's savetxt writes its header as a comment.
  bool take_commented_names(std::string_view comment) {
    Cells cells;
    split_cells(comment, head_.delimiter == kNoDelimiter ? kAnySpace : head_.delimiter, cells);
    if (cells.size() != head_.width) split_cells(comment, kAnySpace, cells);
    const auto is_name = [](std::string_view cell) { return !cell.empty() && !is_number(cell); };
    if (cells.size() != head_.width || !std::all_of(cells.begin(), cells.end(), is_name)) {
      return false;
    }
    for (const std::string_view cell : cells) head_.names.push_back(name_in(cell));
    return true;
  }

  /// As in `,0,1,2` or `,2019,2020`: the corner above the row labels is empty.
  [[nodiscard]] bool is_numeric_header_with_index() const {
    const SampleRow& row = rows_[start_];
    if (head_.width < 2 || !sample_.fits(row) || start_ + 1 == rows_.size()) return false;
    const Cells cells = sample_.split(row);
    const std::string_view label = sample_.split(rows_[start_ + 1])[0];
    if (!cells[0].empty() || label.empty()) return false;
    if (sample_.usual[0] != CellKind::number) return true;
    if (counts_from_zero(cells, 1, head_.width)) return label == "0" || head_.width > 2;
    return label == "0" && first_column_counts(start_ + 1);
  }

  /// Without an index, pandas heads unnamed columns with 0,1,2, which could as well be data.
  void check_counting_row() {
    const SampleRow& row = rows_[start_];
    if (head_.width < 2 || start_ + 1 == rows_.size() || !sample_.fits(row)) return;
    const Cells below = sample_.split(rows_[start_ + 1]);
    const auto has_point = [](std::string_view cell) { return cell.find('.') != cell.npos; };
    if (!counts_from_zero(sample_.split(row), 0, head_.width) ||
        !std::all_of(below.begin(), below.end(), has_point)) {
      return;
    }
    if (head_.width > 2) {
      text_.refuse(row.line, fmt::format("{} may be data, or the numbers of the columns as pandas "
                                         "writes them; say which with --header no or --header yes",
                                         excerpt(row.text)));
    }
    head_.notes.push_back(text_.note(fmt::format(
        "line {} was read as data; if it numbers the columns, use --header yes", row.line)));
  }

  void take_names(const SampleRow& row) {
    Cells cells = sample_.split(row);
    if (cells.size() < head_.width && lacks_index_name(row)) cells.insert(cells.begin(), "");
    if (row.used <= sample_.cells) head_.width = std::max(head_.width, row.used);
    cells.resize(head_.width);
    for (const std::string_view cell : cells) head_.names.push_back(name_in(cell));
    const std::string& first = head_.names.front();
    head_.has_index = head_.width > 1 && (first.empty() || first == "Unnamed: 0" ||
                                          (first == "index" && first_column_counts(start_)));
    // With one column, nothing tells a name from a mistyped first value.
    const bool like_value =
        head_.width == 1 && (first.find_first_of("#0123456789") != first.npos ||
                             std::none_of(first.begin(), first.end(), is_letter));
    if ((row.numbers > 0 || like_value) && !head_.has_index && !options_.header) {
      head_.notes.push_back(text_.note(
          fmt::format("line {}, {}, was read as the header; if it is data, use --header no",
                      row.line, excerpt(trimmed(row.text)))));
    }
  }

  /// Each line of `1,5` and `2,25` may be two numbers or one.
  void check_commas() {
    const bool settled = options_.decimal || !options_.delimiter.empty() ||
                         !options_.time.empty() ||
                         (all_digits(options_.column) && options_.column != "1");
    if (settled || head_.delimiter != ',') return;
    const std::span<const SampleRow> data = std::span(rows_).subspan(start_);
    const CommaDoubt doubt = comma_doubt(data);
    const bool named_once = start_ > 0 && rows_[start_ - 1].used == 1;
    if (doubt == CommaDoubt::none || (doubt == CommaDoubt::slight && options_.use == Use::matrix)) {
      return;
    }
    if (doubt == CommaDoubt::strong || named_once) {
      text_.refuse(
          data[0].line,
          fmt::format("{} may be one number or several; use --delimiter comma for columns, "
                      "--decimal comma for a decimal comma, or --delimiter none --decimal "
                      "point for thousands",
                      excerpt(trimmed(data[0].text))));
    }
    head_.notes.push_back(
        text_.note("the comma was read as parting two columns; if it is a decimal comma, use "
                   "--decimal comma"));
  }

  void note_skipped() {
    Tally skipped;
    std::string shown;
    for (std::size_t i = 0; i < start_; ++i) {
      if (i == header_) continue;
      if (skipped.count == 0) shown = excerpt(trimmed(rows_[i].text));
      skipped.add(rows_[i].line);
    }
    if (skipped.count == 0) return;
    head_.notes.push_back(
        text_.note(fmt::format("skipped {} of text above the data, from line {}: {}",
                               wire::plural(skipped.count, "line"), skipped.first_line, shown)));
  }

  const Source& text_;
  const ReadOptions& options_;
  TableSample sample_;
  const std::vector<SampleRow>& rows_;
  TableHead head_;
  /// Places in `rows_`.
  std::optional<std::size_t> header_;
  std::size_t start_ = 0;
};

}  // namespace

TableHead read_table_head(const Source& text, const ReadOptions& options) {
  return HeadFinder(text, options).find();
}

}  // namespace skep::formats
