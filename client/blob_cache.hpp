#pragma once

#include <limits>
#include <list>
#include <vector>

#include "client/cache_turns.hpp"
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

  /// The content has just been checked, and stays until the handle is dropped. A copy that turns
  /// out to be damaged is fetched again.
  [[nodiscard]] Handle fetch(const wire::Piece& piece, Progress progress,
                             wire::Done<wire::Content> done);
  /// Adds what fetching the piece would occupy.
  void add_need(const wire::Piece& piece, CacheTurns::Needs& needs) const;
  /// Keeps a disposable file that has just been uploaded as `blob`, if there is room.
  void adopt(const wire::BlobRef& blob, const wire::Content& content, const std::string& sums);

  /// Sends a copy that it has to the blob's server. Null if it has none.
  [[nodiscard]] Handle send_back(const wire::Upload& upload, wire::Done<wire::Ok> done);
  /// The blobs of that server of which it holds any part, sorted.
  [[nodiscard]] std::vector<wire::Hash> blobs_of(wire::ServerId server) const;
  /// Drops all that it holds of these blobs, which are sorted, as soon as nothing uses it.
  void forget(const std::vector<wire::Hash>& blobs);

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  /// The most that it could hold now.
  [[nodiscard]] std::int64_t capacity() const;

 private:
  enum class State { draft, publishing, ready };
  struct User {
    wire::Piece piece;
    Progress progress;
    wire::Done<wire::Content> done;
    Handle check;
  };
  struct Item {
    std::int64_t size = 0;
    State state = State::draft;
    /// What it is a copy of. One that is found at the start is taken for a whole blob of the
    /// root's.
    wire::BlobRef origin;
    bool forgotten = false;
    std::map<std::int64_t, User> users;
    Handle download;
    /// How many fresh copies in a row were damaged.
    int failures = 0;
    /// Its place among the items that may be evicted.
    std::optional<std::list<wire::Hash>::iterator> idle;
  };

  [[nodiscard]] wire::Hash name_for(const wire::Piece& piece) const;
  Item& add(const wire::Hash& name, std::int64_t size, State state);
  [[nodiscard]] Handle join(const wire::Hash& name, User user);
  void advance(const wire::Hash& name);
  void start_download(const wire::Hash& name);
  void publish(const wire::Hash& name);
  void check_for(const wire::Hash& name, User& user);
  void start_over(const wire::Hash& name);
  void fail_users(const wire::Hash& name, const wire::Error& error);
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
