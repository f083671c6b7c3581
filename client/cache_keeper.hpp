#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/blob_cache.hpp"
#include "client/listing.hpp"

namespace skep::client {

/// Keeps a device's cache in step with one server. It drops what the server has let go, such as the
/// files of removed jobs and superseded checkpoints, and sends copies of what the server has lost.
class CacheKeeper {
 public:
  CacheKeeper(Grid& grid, BlobCache& cache, wire::ServerId server);

 private:
  void hear(const Entries& news);
  void take_census();
  /// Asks about the last of `blobs`, and then the rest.
  void ask_about(std::vector<wire::Hash> blobs, std::vector<wire::Hash> gone);

  Grid& grid_;
  BlobCache& cache_;
  wire::ServerId server_;
  /// By the blob's hash in hexadecimal.
  std::map<std::string, Handle> sending_;
  bool census_due_ = false;
  Handle census_;
  wire::Timer rest_;
  Handle mirror_;
};

}  // namespace skep::client
