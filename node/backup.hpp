#pragma once

// A server's home as one file, and back. docs/reliability.md has the format.

#include <functional>
#include "client/home.hpp"

namespace skep::node {

struct BackupContents {
  bool root = false;
  std::int64_t jobs = 0;
  /// Those in users' spaces.
  std::int64_t tuples = 0;
  std::int64_t devices = 0;
  /// Blobs that tuples name, and that the server had lost.
  std::int64_t missing_blobs = 0;
};

/// The server may be running, and is not held up. The backup has all that was acknowledged before
/// the call. It is checked, and appears whole or not at all. `make_scratch` gives an empty folder
/// within the one that it is given, and the caller removes that.
BackupContents back_up(const client::Home& home, const std::string& path,
                       const std::function<std::string(const std::string& parent)>& make_scratch);

/// Throws `wire::BadInput`, and leaves the home empty, unless it is empty and the backup is sound.
BackupContents restore(const client::Home& home, const std::string& path);

/// Throws `wire::BadInput` if a restore was killed with only some of its files in place.
void refuse_half_restored(const client::Home& home);

}  // namespace skep::node
