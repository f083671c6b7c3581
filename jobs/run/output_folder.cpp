#include "jobs/run/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "jobs/run/bundle.hpp"
#include "wire/error.hpp"
#include "wire/expected.hpp"
#include "wire/keys.hpp"

namespace skep::jobs::run {
namespace {

namespace fs = std::filesystem;

/// `a.txt`, then `a.NUMBER.txt`, `a.NUMBER-2.txt` and so on.
std::string candidate_name(const std::string& name, std::int64_t number, int clashes) {
  if (clashes == 0) return name;
  const std::size_t dot = name.rfind('.');
  const std::size_t stem = dot == 0 || dot == std::string::npos ? name.size() : dot;
  return fmt::format("{}.{}{}{}", name.substr(0, stem), number,
                     clashes > 1 ? fmt::format("-{}", clashes) : "", name.substr(stem));
}

/// The type and permissions of what has that name, or 0 if nothing has.
mode_t mode_of(const wire::File& folder, const std::string& leaf) {
  struct stat status {};
  const int failed = fstatat(folder.descriptor(), leaf.c_str(), &status, AT_SYMLINK_NOFOLLOW);
  return failed != 0 ? 0 : status.st_mode;
}

wire::File open_subfolder(const wire::File& folder, const std::string& leaf) {
  const std::string path = folder.path() + "/" + leaf;
  if (mkdirat(folder.descriptor(), leaf.c_str(), 0777) != 0 && errno != EEXIST)
    wire::throw_errno("make the folder", path);
  const int next =
      openat(folder.descriptor(), leaf.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (next < 0 && (errno == ENOTDIR || errno == ELOOP))
    throw wire::BadInput(fmt::format("{} is a link, not a folder", wire::printable(path)));
  if (next < 0) wire::throw_errno("open", path);
  return {next, path};
}

void move(const wire::File& from, const std::string& leaf, const wire::File& to,
          const std::string& new_leaf) {
  if (renameat(from.descriptor(), leaf.c_str(), to.descriptor(), new_leaf.c_str()) != 0)
    wire::throw_errno("move", from.path() + "/" + leaf);
}

/// False too if it is no ordinary file, or cannot be read.
bool is_file_that(const wire::File& folder, const std::string& leaf, const auto& holds) {
  if (!S_ISREG(mode_of(folder, leaf))) return false;
  auto verdict = wire::attempt([&] { return holds(wire::File::open(folder.path() + "/" + leaf)); });
  return verdict && *verdict;
}

}  // namespace

OutputFolder::OutputFolder(std::string path, const std::string& records) : path_(std::move(path)) {
  std::error_code ignored;
  fs::path nearest = fs::absolute(path_);
  while (!fs::exists(fs::symlink_status(nearest, ignored))) nearest = nearest.parent_path();
  // Only trying tells: permissions do not bind root, and some file systems take no files at all.
  std::string trial = nearest / ".skep-XXXXXX";
  if (mkdtemp(trial.data()) == nullptr) {
    throw wire::BadInput(
        fmt::format("cannot write files into {}: {}; choose another folder with -o",
                    wire::printable(path_), std::generic_category().message(errno)));
  }
  rmdir(trial.c_str());
  const std::string whole = fs::weakly_canonical(fs::absolute(path_), ignored) / "";
  if (!records.empty())
    deliveries_ = Deliveries(fmt::format("{}/{:016x}", records, wire::checksum(whole)));
}

wire::File OutputFolder::open_top() const {
  std::error_code reported_below;
  fs::create_directories(path_, reported_below);
  return wire::File::open(path_);
}

OutputFolder::Owner* OutputFolder::owner_of(const std::string& name) {
  const auto found = owners_.find(wire::checksum(name));
  return found == owners_.end() ? nullptr : &found->second;
}

wire::File OutputFolder::enter(std::span<const std::string> parts, std::int64_t item,
                               std::string& prefix, Placement& placement) {
  wire::File folder = open_top();
  for (const std::string& part : parts) {
    std::string leaf = part;
    for (int clashes = 1; owner_of(prefix + leaf) != nullptr && !owner_of(prefix + leaf)->is_folder;
         ++clashes) {
      leaf = candidate_name(part, item, clashes);
      placement.clash = {item, prefix + leaf};
    }
    if (S_ISREG(mode_of(folder, leaf))) clear({folder, leaf, prefix + leaf}, true, placement);
    folder = open_subfolder(folder, leaf);
    owners_[wire::checksum(prefix + leaf)] = {item, true};
    prefix += leaf + "/";
  }
  return folder;
}

OutputFolder::Placement OutputFolder::make_folder(const std::string& name, std::int64_t item) {
  Placement placement;
  std::string prefix;
  enter(safe_parts(name), item, prefix, placement);
  return placement;
}

OutputFolder::Placement OutputFolder::place(const Returned& file) {
  const std::vector<std::string> parts = safe_parts(file.name);
  Placement placement;
  std::string prefix;
  const wire::File folder =
      enter(std::span(parts).first(parts.size() - 1), file.item, prefix, placement);
  const auto is_same = [&](const wire::File& there) { return same_bytes(there, file.content); };
  for (int clashes = 0;; ++clashes) {
    const std::string leaf = candidate_name(parts.back(), file.item, clashes);
    const Spot spot{folder, leaf, prefix + leaf};
    Owner* owner = owner_of(spot.name);
    const bool first = owner == nullptr || std::pair(file.doubtful, file.item) <
                                               std::pair(owner->doubtful, owner->item);
    if (is_file_that(folder, leaf, is_same)) {
      if (file.executable)
        fchmodat(folder.descriptor(), leaf.c_str(), mode_of(folder, leaf) | S_IXUSR, 0);
      if (first)
        owners_[wire::checksum(spot.name)] = {.item = file.item, .doubtful = file.doubtful};
    } else if (owner == nullptr || (!owner->is_folder && clashes == 0 && first)) {
      // Results come in any order, and which item keeps the name must not depend on that.
      if (owner != nullptr) give_way(spot, owner->item, placement);
      write(spot, file, placement);
    } else {
      continue;
    }
    if (clashes > 0) placement.clash = {file.item, spot.name};
    return placement;
  }
}

void OutputFolder::write(const Spot& spot, const Returned& file, Placement& placement) {
  const mode_t before = mode_of(spot.folder, spot.leaf);
  // What is there stays until the new file is whole.
  const std::string leaf =
      before == 0 ? spot.leaf : fmt::format(".skep-{:x}.part", wire::random_number());
  wire::PendingFile fresh(spot.folder.path() + "/" + leaf,
                          (file.executable ? 0777 : 0666) & (file.owner_only ? 0700 : 0777));
  file.content.copy_to(fresh.file());
  // A private file that a task has edited stays private.
  if (S_ISREG(before) && !file.owner_only)
    fchmod(fresh.file().descriptor(),
           (before & 0666) | (file.executable ? (before & 0444) >> 2 : 0));
  if (before != 0) clear(spot, file.doubtful, placement);
  fresh.publish();
  if (before != 0) move(spot.folder, leaf, spot.folder, spot.leaf);
  owners_[wire::checksum(spot.name)] = {.item = file.item, .doubtful = file.doubtful};
  deliveries_.note(spot.name, file.content);
}

void OutputFolder::give_way(const Spot& spot, std::int64_t item, Placement& placement) {
  const std::string prefix = spot.name.substr(0, spot.name.size() - spot.leaf.size());
  std::string leaf = spot.leaf;
  for (int clashes = 1; owner_of(prefix + leaf) != nullptr; ++clashes)
    leaf = candidate_name(spot.leaf, item, clashes);
  const auto moved = wire::File::open(spot.folder.path() + "/" + spot.leaf);
  deliveries_.note(prefix + leaf, wire::Content::of_file(moved.path(), 0, moved.size()));
  if (mode_of(spot.folder, leaf) != 0) clear({spot.folder, leaf, prefix + leaf}, false, placement);
  move(spot.folder, spot.leaf, spot.folder, leaf);
  owners_[wire::checksum(prefix + leaf)] = {item};
  placement.clash = {item, prefix + leaf};
}

/// Afterwards a file may be renamed to that spot.
void OutputFolder::clear(const Spot& spot, bool keep_anyway, Placement& placement) {
  const auto is_own = [&](const wire::File& there) {
    return deliveries_.is_unchanged(spot.name, there);
  };
  if (keep_anyway || !is_file_that(spot.folder, spot.leaf, is_own))
    placement.set_aside.push_back(set_aside(spot));
}

std::string OutputFolder::set_aside(const Spot& spot) const {
  const std::vector<std::string> parts =
      wire::split(fmt::format("{}/{}", kReplacedFolder, spot.name), '/');
  wire::File folder = open_top();
  std::string name;
  for (const std::string& part : parts) {
    const bool last = &part == &parts.back();
    std::string leaf = part;
    for (std::int64_t number = 1;
         mode_of(folder, leaf) != 0 && (last || !S_ISDIR(mode_of(folder, leaf))); ++number)
      leaf = candidate_name(part, number, 1);
    name += leaf;
    if (last) {
      move(spot.folder, spot.leaf, folder, leaf);
    } else {
      folder = open_subfolder(folder, leaf);
      name += "/";
    }
  }
  return name;
}

}  // namespace skep::jobs::run
