#pragma once

#include <cstdint>
#include <string>

#include "wire/fields.hpp"

namespace skep::space {

/// Where a server tells devices' caches about its blobs. Its tuples are fleeting.
inline const std::string kBlobNewsSpace = "skep.blobs";

/// The server needs this blob, and has lost it. A device that has a copy sends that.
struct Wanted {
  SKEP_TYPE(wanted)
  /// In hexadecimal, since a reference would keep the blob needed. It is the tuple's key too.
  std::string hash;
  std::int64_t size = 0;
  SKEP_FIELDS(hash, size)
};

/// It is written anew when the server has removed blobs, so that caches drop their copies.
struct Removed {
  SKEP_TYPE(removed)
  SKEP_FIELDS()
};

}  // namespace skep::space
