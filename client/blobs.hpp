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
      : grid_(grid), cache_(grid, cache, limits), local_(std::move(local)) {}

  /// Small contents come back as they are; the rest become blobs on `server`, under `pin`.
  /// Disposable files are gone afterwards, however it ends.
  [[nodiscard]] Handle store(wire::ServerId server, std::vector<wire::Content> contents,
                             wire::PinId pin, wire::Done<std::vector<wire::Piece>> done,
                             Progress progress = {});

  /// The same for one content, which becomes a blob however small it is.
  [[nodiscard]] Handle store_blob(wire::ServerId server, const wire::Content& content,
                                  wire::PinId pin, wire::Done<wire::Piece> done,
                                  Progress progress = {});

  /// The contents stay valid until the handle is dropped.
  [[nodiscard]] Handle fetch(std::vector<wire::Piece> pieces,
                             wire::Done<std::vector<wire::Content>> done, Progress progress = {});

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

  Handle fetch_one(const wire::Piece& piece, const Progress& progress,
                   wire::Done<wire::Content> done);

  Grid& grid_;
  BlobCache cache_;
  Local local_;
};

/// Removes the disposable files among `contents`.
void dispose(const std::vector<wire::Content>& contents);

}  // namespace skep::client
