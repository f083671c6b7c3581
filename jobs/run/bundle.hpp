#pragma once

// A tree of files as a few pieces: a listing, one pack of all the small files, and each large file
// by itself, so that it is neither copied nor sent again when its neighbours change.

#include "wire/content.hpp"

namespace skep::jobs::run {

/// A file or folder on this device, and the relative name that it travels under.
struct LocalFile {
  std::string name;
  std::string path;
  std::int64_t size = 0;
  bool executable = false;
  bool folder = false;
  /// It must be copied into the pack, however large it is.
  bool pack = false;
  /// As it was when it was found, if it is the user's.
  wire::FileVersion version{};
  /// Its modification time in nanoseconds since 1970, if that is to travel with it. Otherwise 0.
  std::int64_t modified = 0;
  /// Nobody but its owner may read it, and that travels with it too.
  bool owner_only = false;

  [[nodiscard]] wire::Content content() const {
    return wire::Content::of_file(path, 0, size, version);
  }
};

struct BundleEntry {
  wire::Bytes name;
  bool executable = false;
  bool folder = false;
  /// Which of the bundle's pieces holds it, and where.
  std::size_t piece = 0;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::int64_t modified = 0;
  bool owner_only = false;
  SKEP_FIELDS(name, executable, folder, piece, offset, size, modified, owner_only)
};

/// The bundle's contents, the listing first. The pack is written to `pack_path`; the large files
/// are only named. The same files always give the same bundle.
std::vector<wire::Content> make_bundle(const std::vector<LocalFile>& files,
                                       const std::string& pack_path);

/// Throws `wire::BadInput` if the listing is malformed.
std::vector<BundleEntry> read_listing(std::string_view listing);

/// A pattern of `--collect` matches the whole name, a folder above it, or the last component.
bool matches_glob(const std::string& pattern, const std::string& name);

bool same_bytes(const wire::File& file, const wire::Content& content);

/// The parts of a name that stays within any folder that it is joined to. Throws `wire::BadInput`
/// for any other: an absolute one, or one with `..`.
std::vector<std::string> safe_parts(const std::string& name);

}  // namespace skep::jobs::run
