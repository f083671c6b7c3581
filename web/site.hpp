#pragma once

// The tuples that the page keeps on the root.

#include "client/shapes.hpp"

namespace skep::web {

/// `Site` under its server's key, and `HostName` under `host_name_key`.
inline const std::string kSitesSpace = "skep.sites";
/// `Upload`, under a hash of its owner and its id.
inline const std::string kUploadsSpace = "skep.uploads";

/// What `Receipt` stores.
inline const std::string kReceiptsSpace = "skep.receipts";

/// Where a server has its page.
struct Site {
  SKEP_TYPE(site)
  /// The likeliest first.
  std::vector<std::string> addresses;
  std::string fingerprint;
  bool self_signed = false;
  /// The hosts that invitations have named, as far as its server has heard of them.
  std::vector<std::string> named;
  SKEP_FIELDS(addresses, fingerprint, self_signed, named)
};

/// An invitation has named this host, so requests may.
struct HostName {
  SKEP_TYPE(host_name)
  SKEP_FIELDS()
};

inline const std::string kHostNamePrefix = "host ";
inline std::string host_name_key(const std::string& host) { return kHostNamePrefix + host; }

/// It has a blob once all of it has come.
struct Upload {
  SKEP_TYPE(upload)
  std::int64_t size = 0;
  std::optional<wire::BlobRef> blob;
  SKEP_FIELDS(size, blob)
};

}  // namespace skep::web
