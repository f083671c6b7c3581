#pragma once

// One blob, up or down, in a window of chunks. Both resume wherever an earlier try left off.

#include <optional>

#include "client/session.hpp"
#include "space/blob_store.hpp"

namespace skep::client {

/// Told of each run of bytes that has been moved, or that did not need to be.
using Progress = std::function<void(std::int64_t bytes)>;

/// The most that one transfer has in flight.
inline constexpr std::int64_t kTransferWindow = 4 << 20;

/// Sends `content`, which has the hash and size that `upload` names. It waits out a full disk.
[[nodiscard]] Handle upload(Session& session, const wire::Upload& upload, wire::Content content,
                            Progress progress, wire::Done<wire::Ok> done);

/// `BlobStore::sound`, off the loop unless it is quick.
[[nodiscard]] Handle check_stored(wire::Loop& loop, space::BlobStore& store, const wire::Hash& name,
                                  std::int64_t offset, std::int64_t size,
                                  wire::Done<std::optional<wire::Content>> done);

/// Appends what `draft` lacks of `piece`, which is a range of a blob.
[[nodiscard]] Handle download(Session& session, const wire::Piece& piece, space::BlobStore& store,
                              std::string draft, Progress progress, wire::Done<wire::Ok> done);

}  // namespace skep::client
