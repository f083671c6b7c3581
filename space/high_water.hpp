#pragma once

#include <cstdint>
#include <string>

#include "wire/file.hpp"
#include "wire/time.hpp"

namespace skep::space {

/// How far a database has come, in a small file beside it.
///
/// SQLite takes damage in its log for a write that was cut short, and drops all that follows. The
/// mark is written after each commit has been synced, so a database that is behind its mark has
/// lost something. The mark itself needs no sync: one that is behind, or gone, only shows less.
class HighWater {
 public:
  struct Mark {
    std::int64_t commits = 0;
    wire::Instant running_time;
  };

  static std::string path_for(const std::string& database) { return database + "-mark"; }
  /// All zeros if there is none.
  static Mark read(const std::string& database);

  explicit HighWater(const std::string& database) : path_(path_for(database)) {}
  /// A failure is ignored.
  void write(const Mark& mark);

 private:
  std::string path_;
  wire::File file_;
};

}  // namespace skep::space
