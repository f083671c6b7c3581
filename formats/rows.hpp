#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/lines.hpp"

namespace skep::formats {

/// Delimiters that are not quite one character: any run of spaces and tabs, and none at all.
inline constexpr char kAnySpace = ' ';
inline constexpr char kNoDelimiter = '\n';

/// Fills `cells` with views of `row`, less their padding and quotes. It stops one cell past the
/// limit. False if a quote is left open; the last cell then holds the rest of the row.
bool split_cells(std::string_view row, char delimiter, std::vector<std::string_view>& cells);

/// Whether a line, already trimmed, starts with `#`, `%` or `//` and is not a spreadsheet's error.
bool is_comment(std::string_view line);

/// Lines of one kind that were passed over.
struct Tally {
  std::int64_t count = 0;
  std::int64_t first_line = 0;

  void add(std::int64_t line, std::int64_t more = 1) {
    if (count == 0) first_line = line;
    count += more;
  }
};

/// Reads the rows of a table, passing over comments and rows that hold nothing.
class RowReader {
 public:
  /// Starts at the line numbered `first_line`. `source` must outlive the reader.
  RowReader(const Source& source, char delimiter, std::int64_t first_line)
      : source_(source), lines_(source), delimiter_(delimiter), first_line_(first_line) {}

  /// Moves to the next row. False at the end. Throws `BadInput` for an unclosed quote.
  bool next();

  /// The views that these return are valid until `next` is called again.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  /// The comment that came last between the previous row and this one, less its mark.
  [[nodiscard]] std::string_view comment_before() const { return comment_before_; }

  /// Where the row begins.
  [[nodiscard]] std::int64_t line() const { return line_; }
  /// Rows that held nothing, between the previous row and this one.
  [[nodiscard]] const Tally& blanks_before() const { return blanks_before_; }
  /// All comments so far.
  [[nodiscard]] const Tally& comments() const { return comments_; }

 private:
  void join_quoted_lines();
  [[nodiscard]] bool holds_nothing() const;

  const Source& source_;
  LineReader lines_;
  char delimiter_;
  std::int64_t first_line_;

  std::string joined_;
  std::string_view text_;
  std::vector<std::string_view> cells_;
  std::int64_t line_ = 0;
  std::string comment_before_;
  Tally blanks_before_;
  Tally comments_;
};

}  // namespace skep::formats
