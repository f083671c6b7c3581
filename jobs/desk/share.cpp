#include "jobs/desk/share.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "wire/expected.hpp"

namespace skep::jobs::desk {

void require_room(const std::string& folder, std::int64_t bytes) {
  constexpr std::int64_t kHeadroom = 128 << 20;
  const std::int64_t room = std::max<std::int64_t>(wire::free_bytes(folder) - kHeadroom, 0);
  if (bytes <= room) return;
  throw wire::Error(
      wire::Code::full,
      fmt::format("the server has room for only {}; remove some jobs, or free its disk",
                  wire::format_size(room)));
}

struct Share::Opened {
  /// It cannot be read through: opening a device or a pipe for that could block, or do worse.
  wire::File handle;
  /// With every link resolved.
  std::string real;
  struct stat status {};

  /// Leads to this very file, however names change meanwhile.
  [[nodiscard]] std::string link() const { return handle.open_path(); }
  [[nodiscard]] bool is_folder() const { return S_ISDIR(status.st_mode); }
};

Share::Share(const std::string& folder, const std::string& home) {
  if (folder.empty()) return;
  std::error_code error;
  root_ = std::filesystem::canonical(folder, error) / "";
  if (error || !std::filesystem::is_directory(root_))
    throw wire::BadInput(fmt::format("--share: {} is not a folder", wire::printable(folder)));
  home_ = std::filesystem::weakly_canonical(std::filesystem::absolute(home)) / "";
  if (root_.starts_with(home_))
    throw wire::BadInput("--share: that is within this device's home, which holds its keys");
}

Share::Opened Share::open(const std::string& path) const {
  if (!is_open()) throw NotFound("no folder is shared; start the root with --share DIR");
  const auto missing = [&] {
    return NotFound(fmt::format("the shared folder has no {}", wire::printable(path)));
  };
  if (path.find('\0') != std::string::npos) throw missing();
  Opened opened{{::open((root_ + path).c_str(), O_PATH | O_CLOEXEC), path}};
  if (opened.handle.descriptor() < 0 || fstat(opened.handle.descriptor(), &opened.status) != 0)
    throw missing();
  opened.real = std::filesystem::read_symlink(opened.link()) / "";
  if (!opened.real.starts_with(root_) || opened.real.starts_with(home_) ||
      opened.real.find("/.", root_.size() - 1) != std::string::npos ||
      ("/" + path).find("/.") != std::string::npos ||
      (!opened.is_folder() && !S_ISREG(opened.status.st_mode))) {
    throw missing();
  }
  return opened;
}

std::vector<Share::Entry> Share::list(const std::string& path) const {
  const Opened folder = open(path);
  std::vector<Entry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator next(folder.link(), error), end; !error && next != end;
       next.increment(error)) {
    const std::string name = next->path().filename();
    if (auto entry = wire::attempt([&] { return open(fmt::format("{}/{}", path, name)); }))
      entries.push_back({name, entry->is_folder(), entry->is_folder() ? 0 : entry->status.st_size});
  }
  if (error)
    throw NotFound(fmt::format("cannot list share:{}: {}", wire::printable(path), error.message()));
  std::ranges::sort(entries, {}, [](const Entry& one) { return std::pair(!one.folder, one.name); });
  return entries;
}

std::string Share::copy(const std::string& path, const std::string& folder) const {
  const std::string trimmed = path.substr(0, path.find_last_not_of('/') + 1);
  std::string to =
      folder + "/" + (trimmed.empty() ? "share" : trimmed.substr(trimmed.rfind('/') + 1));
  std::vector<std::string> ancestors;
  copy_tree(trimmed, to, ancestors);
  return to;
}

void Share::copy_tree(const std::string& path, const std::string& to,
                      std::vector<std::string>& ancestors) const {
  const Opened source = open(path);
  if (!source.is_folder()) {
    auto file = wire::attempt([&] { return wire::File::open(source.link()); });
    if (!file)
      throw NotFound(fmt::format("the server may not read share:{}", wire::printable(path)));
    require_room(std::filesystem::path(to).parent_path(), file->size());
    const auto copy = wire::File::create(to, 0600 | (source.status.st_mode & S_IXUSR));
    const wire::FileVersion version = file->settled_version();
    copy.copy_from(*file, 0, file->size());
    futimens(copy.descriptor(), std::array{source.status.st_atim, source.status.st_mtim}.data());
    if (file->version() != version)
      throw wire::Error(
          wire::Code::conflict,
          fmt::format("share:{} changed while it was being read", wire::printable(path)));
    return;
  }
  if (std::ranges::count(ancestors, source.real) > 0) return;  // A link to a folder that holds it.
  ancestors.push_back(source.real);
  wire::make_folders(to);
  for (const Entry& entry : list(path))
    copy_tree(fmt::format("{}/{}", path, entry.name), fmt::format("{}/{}", to, entry.name),
              ancestors);
  ancestors.pop_back();
}

}  // namespace skep::jobs::desk
