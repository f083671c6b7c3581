#pragma once

#include <optional>
#include <string>
#include <vector>

namespace skep::formats {

/// Delays between named devices, in any one unit.
struct DelayTable {
  std::vector<std::string> names;
  /// By where from, and then where to. Nothing is no link.
  std::vector<std::vector<std::optional<double>>> delays;
};

/// Reads a text table whose first row and first column name the devices. Throws `wire::BadInput`,
/// naming the line.
DelayTable read_delay_table(const std::string& path, const std::string& scratch_folder);

}  // namespace skep::formats
