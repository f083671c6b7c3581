#include "worker/commands/workspace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <set>

#include "wire/file.hpp"

namespace skep::worker {
namespace {

constexpr std::size_t kSizeInStamp = 1;
constexpr std::size_t kModeInStamp = 2;
constexpr std::size_t kMostNotes = 10;

/// A pattern matches the whole name, a folder above it, or the last component.
bool matches_glob(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_LEADING_DIR) == 0 ||
         fnmatch(pattern.c_str(), name.substr(name.rfind('/') + 1).c_str(), 0) == 0;
}

std::string top_of(const std::string& name) { return name.substr(0, name.find('/')); }

}  // namespace

bool is_private_folder(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && status.st_mode == (S_IFDIR | 0700);
}

std::optional<Workspace::Found> Workspace::examine(const std::string& name) const {
  struct stat status {};
  if (lstat((folder_ + "/" + name).c_str(), &status) != 0) return std::nullopt;
  if (S_ISDIR(status.st_mode))
    return Found{name, Sort::folder, {static_cast<std::int64_t>(status.st_ino), 0, status.st_mode}};
  return Found{name,
               S_ISREG(status.st_mode) ? Sort::file : Sort::other,
               {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mode,
                status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
               status.st_nlink > 1};
}

void Workspace::walk(const std::string& name,
                     const std::function<bool(const Found&)>& visit) const {
  const std::string path = folder_ + "/" + name;
  std::set<std::string> children;
  std::error_code error;
  std::filesystem::directory_iterator entry(path, error);
  if (error && chmod(path.c_str(), 0700) == 0)
    entry = std::filesystem::directory_iterator(path, error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    children.insert(entry->path().filename());
  }
  for (const std::string& child : children) {
    const std::optional<Found> found = examine(std::filesystem::path(name) / child);
    if (found && visit(*found) && found->sort == Sort::folder) walk(found->name, visit);
  }
}

Workspace::Stamp Workspace::write(const std::string& name, const wire::Content& content,
                                  bool executable) const {
  jobs::run::safe_parts(name);
  const std::string path = folder_ + "/" + name;
  if (name.find('/') != std::string::npos) wire::make_folders(path.substr(0, path.rfind('/')));
  wire::remove_tree(path);
  const auto file = wire::File::create(path, executable ? 0755 : 0644);
  content.copy_to(file);
  // Dated back, so that a write shows in the stamp however coarse the file system's clock is.
  const timespec earlier{.tv_sec = std::time(nullptr) - 10};
  futimens(file.descriptor(), std::array{earlier, earlier}.data());
  return examine(name).value().stamp;
}

void Workspace::lay_out(const std::string& id, std::span<const wire::Content> bundle) {
  item_.clear();
  if (std::exchange(sent_id_, id) != id) {
    sent_.clear();
    sweep();
    listing_ =
        bundle.empty() ? decltype(listing_)() : jobs::run::read_listing(bundle.front().read());
  }
  wire::make_folders(folder_);
  for (const jobs::run::BundleEntry& entry : listing_) {
    const std::string& name = entry.name.data;
    if (sent_.contains(name)) continue;
    if (entry.folder) {
      jobs::run::safe_parts(name);
      wire::make_folders(folder_ + "/" + name);
      sent_[name] = examine(name).value().stamp;
    } else if (entry.piece < bundle.size()) {
      sent_[name] =
          write(name, bundle[entry.piece].slice(entry.offset, entry.size), entry.executable);
    }
  }
}

void Workspace::add_item(const std::string& name, const wire::Content& content, bool executable) {
  item_ = name;
  item_stamp_ = write(name, content, executable);
  sent_.erase(name);
}

Workspace::Harvest Workspace::harvest(const std::vector<wire::Bytes>& patterns) const {
  Harvest harvest;
  const auto any_pattern = [&](const auto& holds) {
    return std::ranges::any_of(patterns,
                               [&](const wire::Bytes& pattern) { return holds(pattern.data); });
  };
  walk("", [&](const Found& found) {
    const std::string& name = found.name;
    const std::string top = top_of(name);
    // What a command leaves among sent files is mostly caches, which would differ between tasks.
    if (sent_.contains(top) && top != top_of(item_) &&
        !any_pattern([&](const std::string& pattern) { return pattern.starts_with(top + "/"); })) {
      return false;
    }
    const bool given = sent_.contains(name) || (name == item_ && found.stamp == item_stamp_);
    const bool wanted = patterns.empty() || any_pattern([&](const std::string& pattern) {
                          return matches_glob(pattern, name);
                        });
    if (found.sort == Sort::folder || given || !wanted) return true;
    const std::string path = folder_ + "/" + name;
    const std::int64_t mode = found.stamp[kModeInStamp];
    if (found.sort == Sort::file) {
      if ((mode & S_IRUSR) == 0) chmod(path.c_str(), static_cast<mode_t>(mode) | S_IRUSR);
      harvest.files.push_back({.name = name,
                               .path = path,
                               .size = found.stamp[kSizeInStamp],
                               .executable = (mode & S_IXUSR) != 0,
                               .pack = found.linked_elsewhere});
    } else if (harvest.notes.size() < kMostNotes) {
      harvest.notes.push_back(fmt::format(
          "{} is a link or a special file, so it was not brought back", wire::printable(name)));
    }
    return true;
  });
  return harvest;
}

void Workspace::sweep() {
  std::map<std::string, Stamp> kept;
  if (!is_private_folder(folder_)) {
    wire::remove_tree(folder_);
    return sent_.clear();
  }
  walk("", [&](const Found& found) {
    const auto sent = sent_.find(found.name);
    if (sent != sent_.end() && sent->second == found.stamp) return kept.insert(*sent).second;
    wire::remove_tree(folder_ + "/" + found.name);
    return false;
  });
  sent_ = std::move(kept);
}

}  // namespace skep::worker
