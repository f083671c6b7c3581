#pragma once

#include <limits>
#include <list>

#include "client/grid.hpp"
#include "client/transfer.hpp"

namespace skep::client {

/// The blobs, and ranges of blobs, that this device has fetched or made. The least recently used
/// go first, and never one that is in use. Cut downloads stay too, so that they can resume.
class BlobCache {
 public:
  struct Limits {
    /// The most that it keeps when nothing is in use.
    std::int64_t keep = 0;
    /// The most that it ever holds. A fetch that would pass this fails as `Code::full`.
    std::int64_t most = std::numeric_limits<std::int64_t>::max();
  };

  BlobCache(Grid& grid, space::BlobStore& store, Limits limits);

  /// The content stays valid until the handle is dropped.
  [[nodiscard]] Handle fetch(const wire::Piece& piece, Progress progress,
                             wire::Done<wire::Content> done);
  /// Keeps a disposable file that has just been uploaded as `blob`, if there is room.
  void adopt(const wire::BlobRef& blob, const wire::Content& content);

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  enum class State {
    draft,
    /// Found at start. The cache is not synced, so a power cut may have damaged it.
    unverified,
    verifying,
    ready,
  };
  struct User {
    wire::Piece piece;
    Progress progress;
    wire::Done<wire::Content> done;
  };
  struct Item {
    std::int64_t size = 0;
    State state = State::draft;
    std::map<std::int64_t, User> users;
    Handle download;
    bool failed_once = false;
    /// Its place among the items that may be evicted.
    std::optional<std::list<wire::Hash>::iterator> idle;
  };

  Item& add(const wire::Hash& name, std::int64_t size, State state);
  void advance(const wire::Hash& name);
  void verify(const wire::Hash& name, bool fresh);
  void tell_users(const wire::Hash& name, const std::optional<wire::Error>& error);
  void leave(const wire::Hash& name, std::int64_t user);
  void rest(const wire::Hash& name);
  void evict(wire::Hash name);
  /// Evicts until it holds at most `limit`, and the disk has room for `wanted` more.
  bool shrink(std::int64_t limit, std::int64_t wanted);

  Grid& grid_;
  space::BlobStore& store_;
  Limits limits_;
  std::map<wire::Hash, Item> items_;
  std::list<wire::Hash> idle_;
  std::int64_t bytes_ = 0;
  std::int64_t last_user_ = 0;
  wire::Lifetime lifetime_;
};

}  // namespace skep::client
