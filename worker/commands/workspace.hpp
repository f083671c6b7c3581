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
    std::vector<std::string> notes;
  };

  explicit Workspace(std::string folder) : folder_(std::move(folder)) {}

  /// `id` names the bundle, which may be empty.
  void lay_out(const std::string& id, std::span<const wire::Content> bundle);
  void add_item(const std::string& name, const wire::Content& content, bool executable);

  /// The files that the command made outside what was sent, and its item if it changed that.
  /// Patterns narrow this; one that starts with a sent folder's name also reaches inside that.
  [[nodiscard]] Harvest harvest(const std::vector<wire::Bytes>& patterns) const;
  /// Removes all but the sent files that are untouched.
  void sweep();

  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  /// What any change to a file would alter: its inode, size, mode and time.
  using Stamp = std::array<std::int64_t, 5>;
  enum class Sort { file, folder, other };
  struct Found {
    std::string name;
    Sort sort = Sort::other;
    Stamp stamp{};
    bool linked_elsewhere = false;
  };

  [[nodiscard]] std::optional<Found> examine(const std::string& name) const;
  /// Visits all below `name`, in order, entering the folders for which `visit` is true.
  void walk(const std::string& name, const std::function<bool(const Found&)>& visit) const;
  Stamp write(const std::string& name, const wire::Content& content, bool executable) const;

  std::string folder_;
  std::string sent_id_;
  std::vector<jobs::run::BundleEntry> listing_;
  /// The sent files and folders that are in place.
  std::map<std::string, Stamp> sent_;
  std::string item_;
  Stamp item_stamp_{};
};

}  // namespace skep::worker
