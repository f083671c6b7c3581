#pragma once

#include <string>
#include <vector>

#include "wire/fields.hpp"
#include "wire/file.hpp"

namespace skep::jobs::desk {

/// There is no such file, job or blob.
class NotFound : public wire::BadInput {
  using wire::BadInput::BadInput;
};

/// Throws `Code::full` unless `bytes` would leave enough of the disk for the grid itself.
void require_room(const std::string& folder, std::int64_t bytes);

/// The folder that a server's owner has shared. Nothing outside it can be reached, whatever links
/// it holds; nor can hidden files, nor the device's home if that lies within it.
class Share {
 public:
  struct Entry {
    std::string name;
    bool folder = false;
    std::int64_t size = 0;
    SKEP_FIELDS(name, folder, size)
  };

  /// An empty `folder` shares nothing. Throws `wire::BadInput` if it cannot be shared.
  Share(const std::string& folder, const std::string& home);

  [[nodiscard]] bool is_open() const { return !root_.empty(); }
  /// Folders first, then by name. This and `copy` throw `NotFound`.
  [[nodiscard]] std::vector<Entry> list(const std::string& path) const;
  /// Copies a file or a folder into `folder`, so that it cannot change, and gives its path there.
  [[nodiscard]] std::string copy(const std::string& path, const std::string& folder) const;

 private:
  struct Opened;
  [[nodiscard]] Opened open(const std::string& path) const;
  void copy_tree(const std::string& path, const std::string& to,
                 std::vector<std::string>& ancestors) const;

  std::string root_;
  std::string home_;
};

}  // namespace skep::jobs::desk
