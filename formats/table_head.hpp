#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/read.hpp"
#include "formats/source.hpp"

namespace skep::formats {

/// What the top of a table says about the rest.
struct TableHead {
  char delimiter = ',';
  /// Where the data begins.
  std::int64_t first_line = 1;
  /// Columns, not counting those that separators at the ends of rows would make.
  std::size_t width = 0;
  /// `width` names in UTF-8, or none if there is no header.
  std::vector<std::string> names;
  /// The first column is the row index that pandas and R write.
  bool has_index = false;
  std::vector<std::string> notes;
};

/// Tells the data from the titles, comments and header above it. Throws `BadInput` where the top
/// of the table can be read in two ways and the options do not say which.
TableHead read_table_head(const Source& text, const ReadOptions& options);

}  // namespace skep::formats
