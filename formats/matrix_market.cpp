#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/limits.hpp"
#include "formats/lines.hpp"
#include "formats/number.hpp"
#include "formats/readers.hpp"
#include "formats/scatter.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

enum class Symmetry { general, symmetric, skew, hermitian };

/// Moves to the first line that is not blank, and says whether it is the format's banner.
bool find_banner(LineReader& lines) {
  while (lines.next()) {
    const std::string_view line = trimmed(lines.text());
    if (line.empty()) continue;
    const std::string start = wire::lower_case(line.substr(0, 16));
    return start.starts_with("%%matrixmarket") || start.starts_with("%matrixmarket");
  }
  return false;
}

class MatrixMarketReader {
 public:
  MatrixMarketReader(const Source& source, Part part)
      : source_(source), part_(part), lines_(source) {}

  Array read(const std::string& scratch_folder) {
    read_banner();
    read_size();
    require_room(scratch_folder);
    Scatter dense(scratch_folder, array_.rows * array_.columns * parts());
    if (coordinate_) {
      read_coordinates(dense);
    } else {
      read_columns(dense);
    }
    if (next_words()) refuse(fmt::format("there are more entries than the {} declared", entries_));
    array_.data = dense.finish();
    if (dense.summed()) report_repeats();
    if (rounded_ > 0) {
      array_.lost_exactness = true;
      array_.notes.push_back(source_.note(fmt::format("rounded {} that float64 cannot hold exactly",
                                                      wire::plural(rounded_, "integer"))));
    }
    return std::move(array_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const { source_.refuse(lines_.number(), cause); }

  /// Doubles in one element.
  [[nodiscard]] std::int64_t parts() const { return array_.element == Element::complex128 ? 2 : 1; }

  void split_line() {
    constexpr std::size_t kMostWords = 8;
    const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
    const std::string_view line = trimmed(lines_.text());
    words_.clear();
    for (auto at = line.begin(); at != line.end() && words_.size() < kMostWords;) {
      const auto end = std::find_if(at, line.end(), is_blank);
      words_.emplace_back(at, end);
      at = std::find_if_not(end, line.end(), is_blank);
    }
  }

  /// Moves to the next line that holds more than a comment.
  bool next_words() {
    while (lines_.next()) {
      split_line();
      const auto is_comment = [](std::string_view word) { return word.starts_with('%'); };
      words_.erase(std::find_if(words_.begin(), words_.end(), is_comment), words_.end());
      if (!words_.empty()) return true;
    }
    return false;
  }

  /// The place among `choices` of the banner's word at `position`.
  std::size_t choose(std::size_t position, std::string_view what,
                     std::initializer_list<std::string_view> choices) const {
    const std::string word = position < words_.size() ? wire::lower_case(words_[position]) : "";
    const auto* found = std::find(choices.begin(), choices.end(), word);
    if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
    std::string list;
    for (const std::string_view choice : choices) (list += list.empty() ? "" : ", ") += choice;
    refuse(fmt::format("the Matrix Market {} is {}, and must be one of: {}", what,
                       word.empty() ? "missing" : excerpt(word), list));
  }

  void read_banner() {
    find_banner(lines_);
    split_line();
    vector_ = choose(1, "object", {"matrix", "vector"}) == 1;
    coordinate_ = choose(2, "format", {"array", "coordinate"}) == 1;
    const std::size_t field =
        choose(3, "field", {"pattern", "complex", "real", "double", "integer", "unsigned-integer"});
    pattern_ = field == 0;
    array_.is_integer = pattern_ || field >= 4;
    if (field == 1) array_.element = Element::complex128;
    symmetry_ = static_cast<Symmetry>(
        choose(4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
    if (pattern_ && !coordinate_) refuse("a pattern needs the coordinate format, not array");
  }

  [[nodiscard]] std::int64_t whole_number(std::string_view word) const {
    std::int64_t number = 0;
    const char* end = word.data() + word.size();
    const auto [rest, error] = std::from_chars(word.data(), end, number);
    if (error == std::errc::result_out_of_range) refuse(excerpt(word) + " is too large");
    if (rest != end || number < 0) refuse(excerpt(word) + " is not a count or an index");
    return number;
  }

  void read_size() {
    if (!next_words()) refuse("the file is truncated: it ends before the size of the matrix");
    if (words_.size() != indices() + (coordinate_ ? 1 : 0)) {
      refuse(fmt::format("expected the numbers of rows{}{}, not {}", vector_ ? "" : ", columns",
                         coordinate_ ? " and entries" : "", excerpt(lines_.text())));
    }
    const std::int64_t rows = array_.rows = whole_number(words_[0]);
    const std::int64_t columns = array_.columns = vector_ ? 1 : whole_number(words_[1]);
    if (rows == 0 || columns == 0)
      refuse(fmt::format("the matrix is empty: {} x {}", rows, columns));
    if (symmetry_ != Symmetry::general && rows != columns) {
      refuse(fmt::format("a matrix with a symmetry must be square, not {} x {}", rows, columns));
    }
    if (rows > limits::kDenseBytes / size_of(array_.element) / columns) {
      refuse(fmt::format("Skep works on dense matrices, and {} x {} would be past the limit of {}",
                         rows, columns, wire::format_size(limits::kDenseBytes)));
    }
    entries_ = coordinate_                      ? whole_number(words_.back())
               : symmetry_ == Symmetry::general ? rows * columns
               : symmetry_ == Symmetry::skew    ? rows * (rows - 1) / 2
                                                : rows * (rows + 1) / 2;
    if (entries_ > source_.size) {
      refuse(fmt::format("the file is truncated: it is too short for {} entries", entries_));
    }
  }

  void require_room(const std::string& scratch_folder) const {
    const std::int64_t needed = array_.rows * array_.columns * size_of(array_.element);
    const std::int64_t free = wire::free_bytes(scratch_folder);
    if (needed <= free) return;
    refuse(fmt::format("the matrix takes {} with its zeros written out, and {} has only {} free",
                       wire::format_size(needed), wire::printable(scratch_folder),
                       wire::format_size(free)));
  }

  /// Numbers that give the place of an entry, or the size of the whole.
  [[nodiscard]] std::size_t indices() const { return vector_ ? 1 : 2; }

  void next_entry() {
    if (!next_words()) {
      refuse(fmt::format("the file is truncated: it ends after {} of its {} entries", entries_read_,
                         entries_));
    }
    const std::size_t expected =
        (coordinate_ ? indices() : 0) + (pattern_ ? 0 : static_cast<std::size_t>(parts()));
    if (words_.size() != expected) {
      refuse(fmt::format("entry {} of {} should be {}, not {}", entries_read_ + 1, entries_,
                         wire::plural(static_cast<std::int64_t>(expected), "number"),
                         excerpt(trimmed(lines_.text()))));
    }
    ++entries_read_;
  }

  double value_of(std::string_view word) {
    const std::optional<Number> number = parse_number(word, Decimal::point);
    if (!number || number->is_complex || number->grouped) {
      refuse(excerpt(word) + " is not a number");
    }
    if (number->overflowed) refuse(excerpt(word) + " is beyond the range of float64");
    if (number->rounded) ++rounded_;
    array_.is_integer = array_.is_integer && number->is_integer;
    magnitudes_ += std::abs(number->real);
    return part_ == Part::residues ? number->residue : number->real;
  }

  /// Stores the value on the current line, and its mirror image.
  void store(Scatter& dense, std::int64_t row, std::int64_t column) {
    for (std::int64_t part = 0; part < parts(); ++part) {
      const double value =
          pattern_ ? 1 : value_of(words_[words_.size() - static_cast<std::size_t>(parts() - part)]);
      dense.add((row * array_.columns + column) * parts() + part, value);
      if (symmetry_ == Symmetry::general) continue;
      const bool negated =
          symmetry_ == Symmetry::skew || (symmetry_ == Symmetry::hermitian && part == 1);
      if (row != column) {
        dense.add((column * array_.columns + row) * parts() + part, negated ? 0 - value : value);
      } else if (symmetry_ == Symmetry::skew && value != 0) {
        refuse("a skew-symmetric matrix has only zeros on its diagonal");
      }
    }
  }

  void read_columns(Scatter& dense) {
    for (std::int64_t column = 0; column < array_.columns; ++column) {
      const std::int64_t top = symmetry_ == Symmetry::general ? 0
                               : symmetry_ == Symmetry::skew  ? column + 1
                                                              : column;
      for (std::int64_t row = top; row < array_.rows; ++row) {
        next_entry();
        store(dense, row, column);
      }
    }
  }

  void read_coordinates(Scatter& dense) {
    while (entries_read_ < entries_) {
      next_entry();
      const std::int64_t row = whole_number(words_[0]);
      const std::int64_t column = vector_ ? 1 : whole_number(words_[1]);
      if (row < 1 || row > array_.rows || column < 1 || column > array_.columns) {
        refuse(fmt::format("row {}, column {} is outside the {} x {} matrix; both count from 1",
                           row, column, array_.rows, array_.columns));
      }
      has_lower_ |= row > column;
      if (row < column && first_upper_line_ == 0) first_upper_line_ = lines_.number();
      store(dense, row - 1, column - 1);
    }
  }

  void report_repeats() {
    if (symmetry_ != Symmetry::general && has_lower_ && first_upper_line_ != 0) {
      source_.refuse(first_upper_line_,
                     "a matrix with a symmetry lists one triangle, and this lists both; if it is "
                     "complete, end the first line with 'general'");
    }
    if (array_.is_integer && magnitudes_ >= 0x1p53)
      source_.refuse(
          "some entries are listed more than once, and these integers are too large to add "
          "exactly; list each once");
    array_.notes.push_back(source_.note("entries listed more than once were added together"));
  }

  const Source& source_;
  Part part_;
  LineReader lines_;
  std::vector<std::string_view> words_;
  Array array_;

  bool vector_ = false;
  bool coordinate_ = false;
  bool pattern_ = false;
  Symmetry symmetry_ = Symmetry::general;
  std::int64_t entries_ = 0;

  std::int64_t entries_read_ = 0;
  std::int64_t rounded_ = 0;
  /// The sum of the entries' magnitudes, which bounds every sum of them.
  double magnitudes_ = 0;
  bool has_lower_ = false;
  std::int64_t first_upper_line_ = 0;
};

}  // namespace

bool is_matrix_market(const Source& text) {
  LineReader lines(text);
  return find_banner(lines);
}

Array read_matrix_market(const Source& text, const std::string& scratch_folder, Part part) {
  return MatrixMarketReader(text, part).read(scratch_folder);
}

}  // namespace skep::formats
