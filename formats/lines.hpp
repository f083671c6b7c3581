#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/source.hpp"

namespace skep::formats {

/// Reads a text file line by line. LF, CRLF and CR each end a line.
class LineReader {
 public:
  /// `source` must outlive the reader.
  explicit LineReader(const Source& source) : source_(source) {}

  /// Moves to the next line. False at the end. Throws `BadInput` if the line is past the limit.
  bool next();

  /// Without its ending or a byte-order mark. Valid until `next` is called again.
  [[nodiscard]] std::string_view text() const { return text_; }
  /// From 1.
  [[nodiscard]] std::int64_t number() const { return number_; }

 private:
  bool refill();
  [[nodiscard]] std::size_t find_ending(std::size_t from);

  const Source& source_;
  std::int64_t offset_ = 0;
  std::string buffer_;
  /// Where the next line starts in `buffer_`.
  std::size_t start_ = 0;
  /// The next LF and CR in `buffer_` are not before these. Most files have just one of the two,
  /// and the search for the other is then not repeated for each line.
  std::size_t next_feed_ = 0;
  std::size_t next_return_ = 0;
  std::string_view text_;
  std::int64_t number_ = 0;
};

/// `text` without the spaces, tabs, no-break spaces and invisible marks at its ends.
std::string_view trimmed(std::string_view text);

}  // namespace skep::formats
