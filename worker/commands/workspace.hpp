#pragma once

#include <map>

#include "jobs/run/bundle.hpp"

namespace skep::worker {

/// False once a command has changed the folder's mode, or replaced it, perhaps with a link.
bool is_private_folder(const std::string& path);

/// The folder in which a kernel process runs commands, one after another.
///
/// Each command finds it holding only what was sent, and its item. Sent files are copied in once,
/// and again only if a command has touched them, so a large one costs each task nothing.
class Workspace {
 public:
  struct Harvest {
    std::vector<jobs::run::LocalFile> files;
    /// What the command made that cannot travel, each with the reason.
    std::vector<std::string> stranded;
  };

  explicit Workspace(const std::string& folder) : first_folder_(folder), folder_(folder) {}

  /// `id` names the bundle, which may be empty.
  void lay_out(const std::string& id, std::span<const wire::Content> bundle);
  void add_item(const jobs::run::BundleEntry& entry, const wire::Content& content);

  /// All that the command made or changed, or as much of it as matches a pattern if there are any.
  /// The contents that it was given must still be there.
  Harvest harvest(const std::vector<wire::Bytes>& patterns);
  /// After a harvest: removes all but the sent files that are untouched.
  void sweep();

  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  /// What any change to a file would alter: its inode, size, mode, and both its times. A command
  /// can put the modification time back, but not the other.
  using Stamp = std::array<std::int64_t, 5>;
  enum class Sort { file, folder, other, unreachable };
  struct Found {
    std::string name;
    Sort sort = Sort::other;
    Stamp stamp{};
    bool linked_elsewhere = false;
  };

  /// A file or folder that the command was given.
  struct Given {
    Stamp stamp{};
    wire::Content content;
    bool executable = false;
  };

  [[nodiscard]] Found examine(const std::string& name) const;
  /// Visits all below `name`, in order. False if there is nothing.
  bool walk(const std::string& name,
            const std::function<void(const Found&, bool is_empty)>& visit) const;
  Given write(const jobs::run::BundleEntry& entry, const wire::Content& content) const;
  [[nodiscard]] bool is_news(const Found& found, bool is_empty) const;
  void start_afresh();

  std::string first_folder_;
  std::string folder_;
  int fresh_starts_ = 0;
  std::string sent_id_;
  std::vector<jobs::run::BundleEntry> listing_;
  /// The sent files and folders that are in place.
  std::map<std::string, Given> sent_;
  std::string item_;
  Given item_given_;
  /// What the last harvest found that `sweep` has to remove.
  std::vector<std::string> leftovers_;
  /// A command is running, or its harvest was cut short.
  bool dirty_ = false;
};

}  // namespace skep::worker
