#pragma once

#include "wire/content.hpp"
#include "wire/file.hpp"

namespace skep::jobs::run {

/// Where returned files land. Whatever their names and whatever links the folder holds, nothing is
/// written outside it, and nothing in it is overwritten unasked.
class OutputFolder {
 public:
  enum class Placed {
    written,
    identical,  ///< The same file was already there.
    renamed,    ///< Something else was, so both are kept.
  };
  struct Placement {
    Placed how = Placed::written;
    std::string name;
  };
  /// Says whether the file that is there may be replaced.
  using Stale = std::function<bool(const wire::File& existing)>;

  /// Throws `wire::BadInput` at once if files could not be written there. The folder is made when
  /// the first file comes.
  explicit OutputFolder(std::string path);

  /// The file appears whole or not at all. On a clash it becomes NAME.ITEM.EXT.
  /// Throws `wire::Error` if it cannot be placed.
  Placement place(const std::string& name, const wire::Content& content, bool executable,
                  std::int64_t item, const Stale& stale = {});

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[nodiscard]] wire::File open_parent(const std::vector<std::string>& parts) const;

  std::string path_;
};

bool same_bytes(const wire::File& file, const wire::Content& content);

}  // namespace skep::jobs::run
