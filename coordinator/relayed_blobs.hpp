#pragma once

#include <set>

#include "client/blobs.hpp"

namespace skep::coordinator {

/// Brings one run's inputs onto the coordinator's own server, each once, and keeps them there.
class RelayedBlobs {
 public:
  RelayedBlobs(client::Grid& grid, client::Blobs& blobs);
  ~RelayedBlobs();

  /// Starts fetching the pieces that are not here yet. Dropping the handle may stop that.
  [[nodiscard]] client::Handle fetch_ahead(const std::vector<wire::Piece>& pieces);
  /// Turns the pieces into local ones, if all of them are here.
  bool localise(std::vector<wire::Piece>& pieces);
  /// Brings what `localise` lacked. Only one call at a time.
  void bring(const std::vector<wire::Piece>& pieces, wire::Done<wire::Ok> done);
  /// Keeps a member's output, which the next stage may read.
  void keep(const wire::BlobRef& blob);

 private:
  using Range = std::tuple<wire::Hash, std::int64_t, std::int64_t>;

  [[nodiscard]] std::optional<wire::Piece> local_form(const wire::Piece& piece) const;
  [[nodiscard]] std::vector<wire::Piece> missing(const std::vector<wire::Piece>& pieces) const;
  void make_room();

  client::Grid& grid_;
  client::Blobs& blobs_;
  wire::ServerId server_;
  /// All that is here is held by this pin, and is forgotten with it.
  wire::PinId pin_{};
  wire::Instant pinned_;
  std::int64_t bytes_ = 0;
  std::map<Range, wire::Piece> ranges_;
  std::set<wire::Hash> wholes_;
  client::Handle fetching_;
  client::Handle storing_;
};

}  // namespace skep::coordinator
