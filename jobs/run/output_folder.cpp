#include "jobs/run/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "jobs/run/bundle.hpp"

namespace skep::jobs::run {
namespace {

namespace fs = std::filesystem;

/// `a.txt`, then `a.ITEM.txt`, `a.ITEM-2.txt` and so on.
std::string candidate_name(const std::string& name, std::int64_t item, int clashes) {
  if (clashes == 0) return name;
  const std::size_t dot = name.rfind('.');
  const std::size_t stem = dot == 0 || dot == std::string::npos ? name.size() : dot;
  return fmt::format("{}.{}{}{}", name.substr(0, stem), item,
                     clashes > 1 ? fmt::format("-{}", clashes) : "", name.substr(stem));
}

}  // namespace

bool same_bytes(const wire::File& file, const wire::Content& content) {
  if (file.size() != content.size) return false;
  bool same = true;
  std::int64_t offset = 0;
  std::string own;
  content.read_chunks([&](std::string_view chunk) {
    own.resize(chunk.size());
    if (same) file.read_at(offset, own);
    same = same && own == chunk;
    offset += std::ssize(chunk);
  });
  return same;
}

OutputFolder::OutputFolder(std::string path) : path_(std::move(path)) {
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
}

wire::File OutputFolder::open_parent(const std::vector<std::string>& parts) const {
  std::error_code reported_below;
  fs::create_directories(path_, reported_below);
  wire::File folder = wire::File::open(path_);
  for (const std::string& part : std::span(parts).first(parts.size() - 1)) {
    const std::string path = folder.path() + "/" + part;
    mkdirat(folder.descriptor(), part.c_str(), 0777);
    const int next =
        openat(folder.descriptor(), part.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (next < 0 && (errno == ENOTDIR || errno == ELOOP)) {
      throw wire::BadInput(
          fmt::format("{} is a link or a file, not a folder", wire::printable(path)));
    }
    if (next < 0) wire::throw_errno("make the folder", path);
    folder = wire::File(next, path);
  }
  return folder;
}

OutputFolder::Placement OutputFolder::place(const std::string& name, const wire::Content& content,
                                            bool executable, std::int64_t item,
                                            const Stale& stale) {
  const std::vector<std::string> parts = safe_parts(name);
  const wire::File parent = open_parent(parts);
  const std::string prefix = name.substr(0, name.size() - parts.back().size());
  for (int clashes = 0;; ++clashes) {
    const std::string leaf = candidate_name(parts.back(), item, clashes);
    Placement placement{clashes == 0 ? Placed::written : Placed::renamed, prefix + leaf};
    const std::string path = parent.path() + "/" + leaf;
    struct stat status {};
    if (fstatat(parent.descriptor(), leaf.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
      if (!S_ISREG(status.st_mode)) continue;
      const auto existing = wire::File::open(path);
      if (same_bytes(existing, content))
        return {clashes == 0 ? Placed::identical : Placed::renamed, placement.name};
      if (!stale || !stale(existing)) continue;
      unlinkat(parent.descriptor(), leaf.c_str(), 0);
    }
    wire::PendingFile file(path, executable ? 0777 : 0666);
    content.copy_to(file.file());
    file.publish();
    return placement;
  }
}

}  // namespace skep::jobs::run
