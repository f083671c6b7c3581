#include "worker/commands/workspace.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "wire/file.hpp"
#include "wire/text.hpp"

namespace skep::worker {
namespace {

constexpr std::size_t kSizeInStamp = 1;
constexpr std::size_t kModeInStamp = 2;
constexpr std::int64_t kNanoseconds = 1'000'000'000;

std::int64_t nanoseconds_in(const timespec& time) {
  return time.tv_sec * kNanoseconds + time.tv_nsec;
}

bool is_there(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

}  // namespace

bool is_private_folder(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && status.st_mode == (S_IFDIR | 0700);
}

Workspace::Found Workspace::examine(const std::string& name) const {
  struct stat status {};
  if (lstat((folder_ + "/" + name).c_str(), &status) != 0) return {name, Sort::unreachable};
  const auto inode = static_cast<std::int64_t>(status.st_ino);
  if (S_ISDIR(status.st_mode)) return {name, Sort::folder, {inode, 0, status.st_mode}};
  return {name,
          S_ISREG(status.st_mode) ? Sort::file : Sort::other,
          {inode, status.st_size, status.st_mode, nanoseconds_in(status.st_mtim),
           nanoseconds_in(status.st_ctim)},
          status.st_nlink > 1};
}

bool Workspace::walk(const std::string& name,
                     const std::function<void(const Found&, bool is_empty)>& visit) const {
  const std::string path = name.empty() ? folder_ : folder_ + "/" + name;
  if (access(path.c_str(), R_OK | X_OK) != 0) chmod(path.c_str(), 0700);
  std::set<std::string> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    children.insert(entry->path().filename());
  }
  if (error && is_there(path)) visit({name, Sort::unreachable}, false);
  for (const std::string& child : children) {
    const Found found = examine(std::filesystem::path(name) / child);
    visit(found, found.sort == Sort::folder && !walk(found.name, visit));
  }
  return !children.empty() || error;
}

Workspace::Given Workspace::write(const jobs::run::BundleEntry& entry,
                                  const wire::Content& content) const {
  const std::string& name = entry.name.data;
  jobs::run::safe_parts(name);
  const std::string path = folder_ + "/" + name;
  if (name.find('/') != std::string::npos) wire::make_folders(path.substr(0, path.rfind('/')));
  wire::remove_tree(path);
  const auto file =
      wire::File::create(path, (entry.executable ? 0755 : 0644) & (entry.owner_only ? 0700 : 0777));
  content.copy_to(file);
  if (const std::int64_t modified = entry.modified; modified > 0) {
    // Programs such as make go by which file is the newer.
    const timespec time{static_cast<time_t>(modified / kNanoseconds),
                        static_cast<long>(modified % kNanoseconds)};
    futimens(file.descriptor(), std::array{time, time}.data());
  } else {
    file.backdate();
  }
  return {examine(name).stamp, content, entry.executable};
}

void Workspace::start_afresh() {
  sent_.clear();
  wire::remove_tree(folder_);
  // What cannot be removed, such as another user's files, is left behind.
  if (is_there(folder_)) folder_ = fmt::format("{}-{}", first_folder_, ++fresh_starts_);
}

void Workspace::lay_out(const std::string& id, std::span<const wire::Content> bundle) {
  item_.clear();
  if (std::exchange(dirty_, true) || sent_id_ != id) {
    start_afresh();
    listing_ =
        bundle.empty() ? decltype(listing_)() : jobs::run::read_listing(bundle.front().read());
    sent_id_ = id;
  }
  wire::make_folders(folder_);
  std::string last_written;
  for (const jobs::run::BundleEntry& entry : listing_) {
    const std::string& name = entry.name.data;
    if (!entry.folder && entry.piece >= bundle.size()) continue;
    const wire::Content content =
        entry.folder ? wire::Content() : bundle[entry.piece].slice(entry.offset, entry.size);
    if (const auto kept = sent_.find(name); kept != sent_.end()) {
      kept->second.content = content;  // The cache may have it in another place by now.
    } else if (entry.folder) {
      jobs::run::safe_parts(name);
      wire::make_folders(folder_ + "/" + name);
      sent_[name] = {examine(name).stamp};
    } else {
      sent_[name] = write(entry, content);
      last_written = name;
    }
  }
  // An edit within the same tick of the clock would not show in the stamps.
  if (!last_written.empty())
    static_cast<void>(wire::File::open(folder_ + "/" + last_written).settled_version());
}

void Workspace::add_item(const jobs::run::BundleEntry& entry, const wire::Content& content) {
  item_ = entry.name.data;
  item_given_ = write(entry, content);
  sent_.erase(item_);
}

bool Workspace::is_news(const Found& found, bool is_empty) const {
  const auto sent = sent_.find(found.name);
  const Given* given = found.name == item_   ? &item_given_
                       : sent != sent_.end() ? &sent->second
                                             : nullptr;
  // A folder with anything in it comes back with that.
  if (found.sort == Sort::folder)
    return is_empty && given == nullptr && !item_.starts_with(found.name + "/");
  if (given == nullptr || found.sort != Sort::file) return true;
  if (given->stamp == found.stamp) return false;
  const std::int64_t mode = found.stamp[kModeInStamp];
  return (mode & S_IRUSR) == 0 || ((mode & S_IXUSR) != 0) != given->executable ||
         !jobs::run::same_bytes(wire::File::open(folder_ + "/" + found.name), given->content);
}

Workspace::Harvest Workspace::harvest(const std::vector<wire::Bytes>& patterns) {
  Harvest harvest;
  std::map<std::string, Given> untouched;
  leftovers_.clear();
  walk("", [&](const Found& found, bool is_empty) {
    const std::string& name = found.name;
    if (const auto sent = sent_.find(name);
        sent != sent_.end() && sent->second.stamp == found.stamp) {
      untouched.insert(sent_.extract(sent));
      return;
    }
    leftovers_.push_back(name);
    const auto matches = [&](const wire::Bytes& pattern) {
      return jobs::run::matches_glob(pattern.data, name);
    };
    if ((!patterns.empty() && std::ranges::none_of(patterns, matches)) || !is_news(found, is_empty))
      return;
    const std::string path = folder_ + "/" + name;
    const std::int64_t mode = found.stamp[kModeInStamp];
    if (found.sort == Sort::folder) {
      harvest.files.push_back({.name = name, .folder = true});
    } else if (found.sort == Sort::file) {
      if ((mode & S_IRUSR) == 0) chmod(path.c_str(), static_cast<mode_t>(mode) | S_IRUSR);
      harvest.files.push_back({.name = name,
                               .path = path,
                               .size = found.stamp[kSizeInStamp],
                               .executable = (mode & S_IXUSR) != 0,
                               .pack = found.linked_elsewhere,
                               .owner_only = (mode & (S_IRGRP | S_IROTH)) == 0});
    } else {
      harvest.stranded.push_back(fmt::format("{} {}", wire::printable(name),
                                             found.sort == Sort::other
                                                 ? "is a link or a special file"
                                                 : "has too long a path, or cannot be read"));
    }
  });
  sent_ = std::move(untouched);
  return harvest;
}

void Workspace::sweep() {
  if (!is_private_folder(folder_)) return;
  // A sent folder that the command has changed goes whole, with the untouched files in it.
  for (const std::string& name : std::exchange(leftovers_, {})) {
    wire::remove_tree(folder_ + "/" + name);
    if (is_there(folder_ + "/" + name) || errno == ENAMETOOLONG) return;
    sent_.erase(sent_.lower_bound(name + "/"), sent_.lower_bound(name + "0"));  // '0' follows '/'.
  }
  dirty_ = false;
}

}  // namespace skep::worker
