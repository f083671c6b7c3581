#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "wire/content.hpp"

namespace skep::jobs::run {

/// What this device has delivered into one folder, so that a later run can tell the files that it
/// may overwrite from the user's own. Losing it is safe: every file then counts as the user's.
class Deliveries {
 public:
  /// Remembers nothing.
  Deliveries() = default;
  /// The record is the file at `path`, which need not exist.
  explicit Deliveries(std::string path);

  /// Whether `file` holds just what was last delivered as `name`.
  [[nodiscard]] bool is_unchanged(const std::string& name, const wire::File& file) const;
  void note(const std::string& name, const wire::Content& content);

 private:
  std::string path_;
  wire::File log_;
  /// A checksum of the content, by a checksum of the name. The file has these pairs end to end.
  std::unordered_map<std::uint64_t, std::uint64_t> earlier_;
};

}  // namespace skep::jobs::run
