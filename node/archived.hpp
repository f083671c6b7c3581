#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "client/home.hpp"
#include "space/blob_store.hpp"
#include "space/engine.hpp"

namespace skep::node {

/// A blob that tuples name, and that its server does not have in a sound state.
struct LostBlob {
  wire::BlobRef blob;
  /// The ids of the jobs that it belongs to. With none, one of the user's own tuples names it.
  std::set<std::string> jobs;

  /// For people.
  [[nodiscard]] std::string text() const;
};

/// What a server's home holds.
struct Holdings {
  bool root = false;
  std::int64_t jobs = 0;
  /// Those in users' spaces.
  std::int64_t tuples = 0;
  std::int64_t devices = 0;
  /// The ids of the jobs that the root only points to, by the name of the server that has them.
  std::map<std::string, std::vector<std::string>> jobs_elsewhere;
  std::vector<wire::Hash> sound_blobs;
  std::vector<LostBlob> lost_blobs;
};

/// A database that no server is using, read whole. That verifies every row.
class Archived {
 public:
  explicit Archived(const std::string& path);

  /// Checks each of the blobs in `home` that the tuples name. That drops those that are damaged.
  Holdings holdings(const client::Home& home);
  /// The original may have gone on, and spent invitations and ids that this copy has not.
  void part_from_original();

 private:
  void visit(const std::function<void(const space::Stored&)>& look);
  void check_blobs(const client::Home& home, Holdings& found);

  std::unique_ptr<space::Store> store_;
  space::Journal journal_;
  space::Engine engine_;
  wire::Instant now_;
};

}  // namespace skep::node
