#pragma once

#include "client/blob_cache.hpp"

namespace skep::client {

/// Turns this device's contents into the grid's pieces, and back.
class Blobs {
 public:
  /// A server whose blobs this process may use in place, because it has the same home.
  struct Local {
    wire::ServerId server{};
    std::shared_ptr<space::BlobStore> store;
  };

  Blobs(Grid& grid, space::BlobStore& cache, BlobCache::Limits limits, Local local)
      : grid_(grid),
        cache_(grid, cache, limits),
        // A client keeps nothing, and may fetch more from within a fetch, so it must never wait a
        // turn.
        turns_(grid.loop(),
               [this, limits] { return limits.keep > 0 ? cache_.capacity() : INT64_MAX; }),
        local_(std::move(local)) {}

  /// Small contents come back as they are; the rest become blobs on `server`, under `pin`.
  /// Disposable files are gone afterwards, however it ends.
  [[nodiscard]] Handle store(wire::ServerId server, std::vector<wire::Content> contents,
                             wire::PinId pin, wire::Done<std::vector<wire::Piece>> done,
                             Progress progress = {});

  /// The same for one content, which becomes a blob however small it is.
  [[nodiscard]] Handle store_blob(wire::ServerId server, const wire::Content& content,
                                  wire::PinId pin, wire::Done<wire::Piece> done,
                                  Progress progress = {});

  /// The contents have just been checked, and stay until the handle is dropped. If they do not fit
  /// in the cache beside those that are in use, it waits for those. So ask for all that is needed
  /// at once.
  [[nodiscard]] Handle fetch(std::vector<wire::Piece> pieces,
                             wire::Done<std::vector<wire::Content>> done, Progress progress = {});
  /// The same for pieces that will be needed later. It gives way to any that are needed now, and
  /// `done` is then never called.
  [[nodiscard]] Handle prefetch(std::vector<wire::Piece> pieces,
                                wire::Done<std::vector<wire::Content>> done,
                                Progress progress = {});
  /// After `contents` have been used, and before their handle is dropped: says whether they are
  /// still what was checked. If not, whatever was made of them is worthless.
  [[nodiscard]] Handle confirm(const std::vector<wire::Piece>& pieces,
                               const std::vector<wire::Content>& contents,
                               std::function<void(bool intact)> done);

  BlobCache& cache() { return cache_; }

  [[nodiscard]] std::optional<wire::ServerId> local_server() const {
    return local_.store ? std::optional(local_.server) : std::nullopt;
  }

  /// The free disk of that server.
  [[nodiscard]] std::int64_t local_room() const { return local_.store ? local_.store->room() : 0; }

  /// That server is down to its reserve.
  [[nodiscard]] bool local_is_full() const {
    return local_.store && local_room() < space::kBlobReserveBytes;
  }

 private:
  class Sender;
  class InPlace;
  class Copier;

  [[nodiscard]] bool is_in_place(const wire::BlobRef& blob) const;
  [[nodiscard]] CacheTurns::Needs needs_of(const std::vector<wire::Piece>& pieces) const;
  Handle fetch_all(std::vector<wire::Piece> pieces, wire::Done<std::vector<wire::Content>> done,
                   Progress progress);

  Handle fetch_one(const wire::Piece& piece, const Progress& progress,
                   wire::Done<wire::Content> done);

  Grid& grid_;
  BlobCache cache_;
  CacheTurns turns_;
  Local local_;
  /// Until then, fetches give copies in memory. On a disk that keeps changing bytes, a long task
  /// would otherwise never end with its inputs intact.
  wire::Instant wary_until_;
};

/// Removes the disposable files among `contents`.
void dispose(const std::vector<wire::Content>& contents);

}  // namespace skep::client
