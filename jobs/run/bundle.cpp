#include "jobs/run/bundle.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "wire/codec.hpp"
#include "wire/file.hpp"

namespace skep::jobs::run {
namespace {

constexpr std::size_t kPackPiece = 1;
constexpr std::int64_t kLargeFileBytes = 256 << 10;
/// Each one is named in a tuple, so there cannot be very many.
constexpr std::size_t kMostLargeFiles = 200;

/// Files above this size travel by themselves.
std::int64_t large_size(const std::vector<LocalFile>& files) {
  std::vector<std::int64_t> sizes;
  sizes.reserve(files.size());
  for (const LocalFile& file : files) sizes.push_back(file.size);
  if (sizes.size() <= kMostLargeFiles) return kLargeFileBytes;
  std::ranges::nth_element(sizes, sizes.begin() + kMostLargeFiles, std::greater());
  return std::max(sizes[kMostLargeFiles], kLargeFileBytes);
}

}  // namespace

std::vector<wire::Content> make_bundle(const std::vector<LocalFile>& files,
                                       const std::string& pack_path) {
  const std::int64_t large = large_size(files);
  const auto pack = wire::File::create(pack_path);
  std::vector<wire::Content> contents{{}, wire::Content::of_file(pack_path, 0, 0)};
  std::vector<BundleEntry> listing;
  for (const LocalFile& file : files) {
    BundleEntry entry{{file.name}, file.executable, file.folder,   kPackPiece,
                      0,           file.size,       file.modified, file.owner_only};
    const wire::Content data = file.content();
    if (file.size > large && !file.pack) {
      entry.piece = contents.size();
      contents.push_back(data);
    } else if (!file.folder) {
      entry.offset = contents[kPackPiece].size;
      data.copy_to(pack);
      contents[kPackPiece].size += file.size;
    }
    listing.push_back(std::move(entry));
  }
  contents.front() = wire::Content::of(wire::encode(wire::to_value(listing)));
  return contents;
}

std::vector<BundleEntry> read_listing(std::string_view listing) {
  return wire::from_value<std::vector<BundleEntry>>(wire::decode(listing));
}

bool matches_glob(const std::string& pattern, const std::string& name) {
  if (pattern.ends_with('/')) return matches_glob(pattern + "*", name);
  const char* relative = pattern.c_str() + (pattern.starts_with("./") ? 2 : 0);
  return fnmatch(relative, name.c_str(), FNM_LEADING_DIR) == 0 ||
         fnmatch(pattern.c_str(), name.substr(name.rfind('/') + 1).c_str(), 0) == 0;
}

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

std::vector<std::string> safe_parts(const std::string& name) {
  std::vector<std::string> parts = wire::split(name, '/');
  const auto unsafe = [](const std::string& part) {
    return part.empty() || part == "." || part == ".." || part.find('\0') != std::string::npos;
  };
  if (std::ranges::any_of(parts, unsafe)) {
    throw wire::BadInput(
        fmt::format("the name '{}' would lead out of its folder", wire::printable(name)));
  }
  return parts;
}

}  // namespace skep::jobs::run
