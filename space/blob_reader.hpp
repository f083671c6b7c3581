#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "space/blob_news.hpp"
#include "space/blob_store.hpp"
#include "space/table.hpp"
#include "wire/loop.hpp"
#include "wire/messages.hpp"

namespace skep::space {

/// A server's side of downloads. It hands out only bytes that it has checked.
///
/// When a read does not match the checksums, the blob is examined off the loop, and dropped if it
/// is damaged. If a tuple names it, the server then says that it is wanted, and the read waits for
/// a device to send its copy. It stays wanted after that wait, but reads then fail at once.
class BlobReader {
 public:
  /// How long a read waits for a lost blob, from the last sign that it is on its way.
  static constexpr wire::Duration kPatience = std::chrono::seconds(8);

  /// Told when a blob comes to be wanted, and when it no longer is.
  using Announce = std::function<void(const Wanted& blob, bool wanted)>;

  BlobReader(wire::Loop& loop, BlobStore& store, const Table& table, Announce announce)
      : loop_(loop), store_(store), table_(table), announce_(std::move(announce)), timer_(loop) {}

  /// Nothing if it takes `read_slowly` to tell. Throws `wire::BadInput`.
  [[nodiscard]] std::optional<wire::BlobData> read(const wire::BlobRead& request) const;
  void read_slowly(const wire::BlobRead& request, wire::Done<wire::BlobData> done);

  /// Checks all of a blob, and drops it if it is damaged. Then calls `done`.
  void examine(const wire::Hash& hash, std::function<void()> done);
  /// A step of an upload has named this blob.
  void note_upload(const wire::Hash& hash);

 private:
  struct Lost {
    Wanted blob;
    wire::Instant deadline;
    std::vector<std::pair<wire::BlobRead, wire::Done<wire::BlobData>>> reads;
  };

  void wait_for_copy(const wire::BlobRead& request, wire::Done<wire::BlobData> done);
  void review_lost();

  wire::Loop& loop_;
  BlobStore& store_;
  const Table& table_;
  Announce announce_;
  std::map<wire::Hash, std::vector<std::function<void()>>> examining_;
  std::map<wire::Hash, Lost> lost_;
  wire::Timer timer_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::space
