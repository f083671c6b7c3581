#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/columns.hpp"
#include "formats/gaps.hpp"
#include "formats/number.hpp"
#include "formats/readers.hpp"
#include "formats/rows.hpp"
#include "formats/table_plan.hpp"
#include "formats/time_axis.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

/// Spreadsheets often end in a row of sums, which looks like data in every other column.
bool is_summary_label(std::string_view cell) {
  if (cell.empty() || cell.front() < 'A') return false;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  constexpr auto kLabels =
      std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "mean", "average"});
  return std::find(kLabels.begin(), kLabels.end(), wire::lower_case(cell)) != kLabels.end();
}

/// One pass over the data of a table, which checks every row and every cell that is kept.
class TableConverter {
 public:
  TableConverter(const Source& text, const ReadOptions& options, const TablePlan& plan,
                 Element element, Part part, const std::string& scratch_folder)
      : text_(text),
        part_(part),
        options_(options),
        plan_(plan),
        rows_(text, plan.head.delimiter, plan.head.first_line),
        array_{.element = element,
               .columns = std::ssize(plan.kept),
               .notes = plan.notes,
               .is_integer = true},
        parts_(element == Element::complex128 ? 2 : 1),
        values_(plan.kept.size() * parts_),
        sink_(scratch_folder),
        filler_(options.fill.value_or(Fill::nan), values_.size(), sink_) {
    if (plan.time) times_.emplace(text, label(*plan.time), "line");
  }

  /// Nothing if the element is real and a cell turns out to be complex.
  std::optional<Array> convert() {
    while (rows_.next()) {
      take_blank_rows();
      check_width();
      if (times_) times_->add(rows_.cells()[*plan_.time], plan_.survey.decimal, rows_.line());
      for (std::size_t i = 0; i < plan_.kept.size(); ++i) {
        const Number number = read_cell(plan_.kept[i]);
        if (number.is_complex && parts_ == 1) return std::nullopt;
        const bool residue = part_ == Part::residues && !std::isnan(number.real);
        values_[i * parts_] = residue ? number.residue : number.real;
        if (parts_ == 2) values_[i * parts_ + 1] = number.imaginary;
      }
      filler_.append(values_);
      ++array_.rows;
      if (is_summary_label(rows_.cells().front())) summaries_.add(rows_.line());
    }
    check_gaps();
    if (times_) times_->finish(array_);
    write_notes();
    if (!plan_.head.names.empty()) {
      for (const std::size_t column : plan_.kept) {
        array_.column_names.push_back(plan_.head.names[column]);
      }
    }
    array_.data = sink_.finish();
    return std::move(array_);
  }

 private:
  [[nodiscard]] std::string label(std::size_t column) const {
    return column_label(column, plan_.head.names);
  }

  /// In a lone column, a blank line is also how spreadsheets write a missing value.
  void take_blank_rows() {
    const Tally& blanks = rows_.blanks_before();
    if (blanks.count == 0) return;
    const bool are_gaps = plan_.head.width == 1 && options_.fill;
    (are_gaps ? gaps_ : blanks_).add(blanks.first_line, blanks.count);
    for (std::int64_t i = 0; are_gaps && i < blanks.count; ++i, ++array_.rows) {
      std::fill(values_.begin(), values_.end(), kGap);
      filler_.append(values_);
    }
  }

  void check_width() const {
    const std::vector<std::string_view>& cells = rows_.cells();
    std::size_t count = cells.size();
    while (count > plan_.head.width && cells[count - 1].empty()) --count;
    if (count == plan_.head.width) return;
    const bool split_number = plan_.head.delimiter == ',' && plan_.head.width <= 2 &&
                              plan_.head.names.empty() && options_.use == Use::signals;
    const std::string remedy =
        array_.rows == 0 ? fmt::format("if it is not data, use --skip-rows {}", rows_.line())
        : split_number   ? "if the commas are decimal commas, use --decimal comma"
                         : "if it was split wrongly, use --delimiter";
    text_.refuse(
        rows_.line(),
        fmt::format("the row {} has {} and the table has {}; correct it or, {}",
                    excerpt(trimmed(rows_.text())),
                    wire::plural(static_cast<std::int64_t>(count), "cell"),
                    wire::plural(static_cast<std::int64_t>(plan_.head.width), "column"), remedy));
  }

  Number read_cell(std::size_t column) {
    const std::string_view cell = rows_.cells()[column];
    const std::optional<Number> number = parse_number(cell, plan_.survey.decimal);
    if (!number) {
      if (!is_missing(cell)) refuse_text(column);
      if (gaps_.count == 0) first_gap_column_ = column;
      gaps_.add(rows_.line());
      return {.real = kGap, .imaginary = kGap};
    }
    if (number->overflowed) refuse_cell(column, "is beyond the range of float64");
    if (number->doubtful && !plan_.survey.groups_thousands) {
      refuse_cell(column,
                  "is a different number with a decimal point and with a decimal comma; say which "
                  "the file uses with --decimal point or --decimal comma");
    }
    array_.is_integer = array_.is_integer && number->is_integer;
    if (number->rounded) rounded_.add(rows_.line());
    if (number->grouped) grouped_.add(rows_.line());
    if (std::isnan(number->real) || std::isnan(number->imaginary)) nans_.add(rows_.line());
    return *number;
  }

  [[noreturn]] void refuse_cell(std::size_t column, std::string_view cause) const {
    text_.refuse(rows_.line(),
                 fmt::format("{} in {} {}", excerpt(rows_.cells()[column]), label(column), cause));
  }

  [[noreturn]] void refuse_text(std::size_t column) const {
    if (is_number(rows_.cells()[column])) {
      const Decimal used = plan_.survey.decimal;
      const Decimal other = used == Decimal::point ? Decimal::comma : Decimal::point;
      refuse_cell(column,
                  fmt::format("is not a number with a decimal {}; correct it or, if the "
                              "whole file has decimal {}s, use --decimal {}",
                              wire::name_of(used), wire::name_of(other), wire::name_of(other)));
    }
    std::string cause = "is not a number; correct it";
    if (std::none_of(rows_.cells().begin(), rows_.cells().end(), is_number) &&
        plan_.head.names.empty() && plan_.head.width > 1 && array_.rows > 0) {
      cause += fmt::format(" or, if the table starts here, use --skip-rows {}", rows_.line() - 1);
    } else if (options_.use == Use::signals && plan_.head.width > 1) {
      cause += ", or pick another column with --column";
    }
    refuse_cell(column, cause);
  }

  void check_gaps() const {
    if (gaps_.count > 0 && !options_.fill) {
      text_.refuse(gaps_.first_line,
                   fmt::format("{} has no value here, and the data has {} in all; choose what to "
                               "put in with --fill linear, previous, zero or nan",
                               label(first_gap_column_), wire::plural(gaps_.count, "gap")));
    }
    if (const auto column = filler_.unfilled_column()) {
      text_.refuse(plan_.head.first_line,
                   fmt::format("{} has no value to fill its gaps from; use --fill zero or nan",
                               label(plan_.kept[*column / parts_])));
    }
  }

  void note(const Tally& tally, std::string_view verb, std::string_view noun,
            std::string_view rest) {
    if (tally.count == 0) return;
    array_.notes.push_back(
        text_.note(fmt::format("{} {} ({}line {}){}", verb, wire::plural(tally.count, noun),
                               tally.count > 1 ? "from " : "", tally.first_line, rest)));
  }

  void write_notes() {
    const std::string_view fill = options_.fill ? wire::name_of(*options_.fill) : "";
    note(rows_.comments(), "skipped", "comment", " within the data");
    note(blanks_, "skipped", "blank row",
         plan_.head.width == 1 ? "; if they are missing values, use --fill" : "");
    note(gaps_, "filled", "gap", fmt::format(" by --fill {}", fill));
    if (options_.fill.value_or(Fill::nan) != Fill::nan) {
      note(nans_, "replaced", "NaN", fmt::format(" by --fill {}", fill));
    } else if (!options_.fill && options_.use == Use::signals) {
      note(nans_, "kept", "NaN", "; to replace them, use --fill");
    }
    note(summaries_, "kept", "row", " labelled as a total or mean; remove what is not data");
    note(grouped_, "read", "number", " as having separators between thousands");
    note(rounded_, "rounded", "integer", " that float64 cannot hold exactly");
    array_.lost_exactness = rounded_.count > 0;
    if (gaps_.count > 0 && (options_.fill == Fill::nan || options_.fill == Fill::linear))
      array_.is_integer = false;
  }

  const Source& text_;
  Part part_;
  const ReadOptions& options_;
  const TablePlan& plan_;
  RowReader rows_;
  Array array_;
  /// Doubles in one element.
  std::size_t parts_;
  std::vector<double> values_;
  Sink sink_;
  GapFiller filler_;
  std::optional<TimeAxis> times_;

  Tally blanks_;
  Tally gaps_;
  std::size_t first_gap_column_ = 0;
  Tally nans_;
  Tally summaries_;
  Tally grouped_;
  Tally rounded_;
};

}  // namespace

Array read_table(const Source& text, const ReadOptions& options, const std::string& scratch_folder,
                 Part part) {
  const TablePlan plan = plan_table(text, options);
  // A complex table nearly always shows it in its first row, so little is read twice.
  if (auto array =
          TableConverter(text, options, plan, Element::float64, part, scratch_folder).convert()) {
    return std::move(*array);
  }
  return *TableConverter(text, options, plan, Element::complex128, part, scratch_folder).convert();
}

}  // namespace skep::formats
