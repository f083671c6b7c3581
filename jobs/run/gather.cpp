#include "jobs/run/gather.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>

namespace skep::jobs::run {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_unreadable(const std::string& path, const std::error_code& error) {
  throw wire::BadInput(fmt::format("cannot read {}: {}", wire::printable(path), error.message()));
}

/// Walks a tree, following links as the commands themselves would.
class Walker {
 public:
  Walker(const WalkRules& rules, std::vector<LocalFile>& found, std::vector<std::string>& notes)
      : rules_(rules), found_(found), notes_(notes) {}

  void note_hidden(std::string_view option) {
    if (left_out_ == 0) return;
    notes_.push_back(fmt::format("{}: left out {}, such as {}; --hidden includes them", option,
                                 left_out_ == 1
                                     ? "1 hidden file or folder"
                                     : fmt::format("{} hidden files or folders", left_out_),
                                 wire::printable(first_left_out_)));
  }

  void walk(const std::string& path, const std::string& name) {
    const bool named_by_user = ancestors_.empty();
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 && !named_by_user && (errno == ENOENT || errno == ELOOP)) {
      return pass_over(path, "a link to nothing");
    }
    if (access(path.c_str(), R_OK) != 0) throw_unreadable(path, {errno, std::generic_category()});
    if (S_ISREG(status.st_mode)) {
      const auto now = wire::Content::of_input(wire::File::open(path));
      found_.push_back(
          {.name = name,
           .path = fs::absolute(path),
           .size = now.size,
           .executable = (status.st_mode & S_IXUSR) != 0,
           .version = now.version,
           .modified = status.st_mtim.tv_sec * std::int64_t{1'000'000'000} + status.st_mtim.tv_nsec,
           .owner_only = (status.st_mode & (S_IRGRP | S_IROTH)) == 0});
    } else if (std::error_code absent;
               !named_by_user && fs::equivalent(path, rules_.output, absent)) {
      pass_over(path, "the output folder");
    } else if (S_ISDIR(status.st_mode)) {
      walk_folder(path, name, {status.st_dev, status.st_ino});
    } else if (named_by_user) {
      throw wire::BadInput(fmt::format("{} is neither a file nor a folder", wire::printable(path)));
    } else {
      pass_over(path, "neither a file nor a folder");
    }
  }

 private:
  using Identity = std::pair<dev_t, ino_t>;

  void walk_folder(const std::string& path, const std::string& name, Identity identity) {
    if (!ancestors_.insert(identity).second)
      return pass_over(path, "a link to a folder that holds it");
    found_.push_back({.name = name, .path = path, .folder = true});
    std::set<std::string> children;
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      children.insert(entry->path().filename());
    }
    if (error) throw_unreadable(path, error);
    for (const std::string& child : children) {
      const std::string whole = fs::path(path) / child;
      if (!child.starts_with('.') || is_wanted(whole)) {
        walk(whole, fs::path(name) / child);
      } else if (left_out_++ == 0) {
        first_left_out_ = whole;
      }
    }
    ancestors_.erase(identity);
  }

  [[nodiscard]] bool is_wanted(const std::string& hidden) const {
    const auto within = rules_.named.lower_bound(hidden + "/");
    return rules_.hidden || rules_.named.contains(hidden) ||
           (within != rules_.named.end() && within->starts_with(hidden + "/"));
  }

  void pass_over(const std::string& path, std::string_view what) {
    notes_.push_back(fmt::format("{} is {}, and is left out", wire::printable(path), what));
  }

  const WalkRules& rules_;
  std::vector<LocalFile>& found_;
  std::vector<std::string>& notes_;
  std::set<Identity> ancestors_;
  std::int64_t left_out_ = 0;
  std::string first_left_out_;
};

}  // namespace

std::vector<LocalFile> gather_items(const std::vector<std::string>& paths, const WalkRules& rules,
                                    std::vector<std::string>& notes) {
  std::vector<LocalFile> files;
  Walker walker(rules, files, notes);
  for (const std::string& path : paths) walker.walk(path, path);
  walker.note_hidden("--each");
  std::erase_if(files, [](const LocalFile& file) { return file.folder; });

  std::optional<std::string> parent;
  for (LocalFile& file : files) {
    const fs::path name = fs::path(file.name).lexically_normal();
    const bool outside = name.is_absolute() || *name.begin() == "..";
    file.name = outside ? fs::absolute(name).lexically_normal() : name;
    if (!outside) continue;
    const std::string& other = parent ? *parent : file.name;
    const std::string shared(other.begin(), std::ranges::mismatch(other, file.name).in1);
    parent = shared.substr(0, shared.rfind('/') + 1);
  }
  for (LocalFile& file : files) {
    if (file.name.starts_with('/')) file.name.erase(0, parent.value().size());
  }
  return files;
}

void require_distinct_names(const std::vector<LocalFile>& items,
                            const std::vector<LocalFile>& sent) {
  std::unordered_map<std::string_view, const LocalFile*> by_name;
  for (const std::vector<LocalFile>* files : {&sent, &items}) {
    for (const LocalFile& file : *files) {
      const LocalFile& first = *by_name.try_emplace(file.name, &file).first->second;
      std::error_code unreadable;
      if (&first == &file || fs::equivalent(first.path, file.path, unreadable) ||
          (!first.folder && same_bytes(wire::File::open(first.path), file.content())))
        continue;
      throw wire::BadInput(fmt::format(
          "{} and {} would both go by the name {}; rename one, or start from a folder that holds "
          "both",
          wire::printable(first.path), wire::printable(file.path), wire::printable(file.name)));
    }
  }
}

std::vector<LocalFile> gather_sent(const std::vector<std::string>& paths, const WalkRules& rules,
                                   std::vector<std::string>& notes) {
  std::vector<LocalFile> files;
  Walker walker(rules, files, notes);
  std::map<std::string, fs::path> taken;
  for (const std::string& path : paths) {
    fs::path whole = fs::absolute(path.empty() ? "/" : path).lexically_normal();
    if (!whole.has_filename()) whole = whole.parent_path();
    const std::string name = whole.filename();
    if (name.empty()) throw wire::BadInput("--send needs a file, or a folder that has a name");
    const auto [earlier, fresh] = taken.emplace(name, whole);
    if (fresh) walker.walk(path, name);
    if (earlier->second != whole) {
      throw wire::BadInput(
          fmt::format("--send: {} and {} would both arrive as {}; send a folder that holds them",
                      earlier->second.string(), whole.string(), name));
    }
  }
  walker.note_hidden("--send");
  return files;
}

}  // namespace skep::jobs::run
