#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/read.hpp"
#include "formats/source.hpp"

namespace skep::formats {

/// The columns that `--column` and `--time` name, counted from 0.
struct ColumnChoice {
  std::optional<std::size_t> column;
  std::optional<std::size_t> time;
};

/// `names` is empty, or has `count` names. Throws `BadInput`, listing the columns there are.
ColumnChoice choose_columns(const Source& source, const ReadOptions& options, std::size_t count,
                            const std::vector<std::string>& names);

/// For messages: `column 'co2'`, or `column 2` if it has no name.
std::string column_label(std::size_t column, const std::vector<std::string>& names);

/// Applies `--column` and `--time` to an array that was read whole.
Array keep_chosen_columns(Array array, const Source& source, const ReadOptions& options,
                          const std::string& scratch_folder);

}  // namespace skep::formats
