#pragma once

#include <set>

#include "space/blob_store.hpp"
#include "space/table.hpp"
#include "wire/keys.hpp"
#include "wire/loop.hpp"

namespace skep::space {

/// A server's side of uploads, and the removal of blobs that nothing needs.
/// A blob stays while a tuple on this server refers to it, or an upload has it pinned.
class BlobService {
 public:
  /// A pin lasts this long after the last step of any upload under it.
  static constexpr wire::Duration kPinLease = std::chrono::hours(1);

  /// The most that a sender that must prove can have pinned at a time.
  static constexpr std::int64_t kMostUnprovenBytes = std::int64_t{2} << 30;

  struct Sender {
    wire::PublicKey key;
    /// It must send every byte, or it could learn of a blob, and name it, by its hash alone.
    bool must_prove = false;
  };

  BlobService(wire::Loop& loop, BlobStore& store, Table& table)
      : loop_(loop), store_(store), table_(table) {}

  /// These throw `wire::Error`. Each device has its own drafts, so none can spoil another's.
  void pin(const Sender& device, const wire::Upload& upload, wire::Instant now);
  wire::BlobState offer(const Sender& device, const wire::Upload& upload, wire::Instant now);
  wire::BlobState write(const Sender& device, const wire::BlobWrite& write, wire::Instant now);
  void seal(const Sender& device, const wire::Upload& upload, wire::Instant now,
            wire::Done<wire::BlobState> done);
  [[nodiscard]] wire::BlobData census(const wire::BlobCensus& request) const;
  /// Throws unless the blob is here, at that size.
  wire::Content require(const wire::BlobRef& blob) const;

  /// The same, for a blob that a tuple is about to name. Call `sync` before that is committed.
  void require_for_tuple(const wire::BlobRef& blob);
  void sync();
  /// Whether an upload under one of these pins has delivered the whole blob.
  [[nodiscard]] bool was_sent_in_full(const std::vector<wire::PinId>& pins,
                                      const wire::Hash& hash) const;

  void renew(wire::PinId pin, wire::Instant now);
  void unpin(wire::PinId pin);
  /// Removes what has just become needless. Call it only when the journal is committed.
  void collect();
  /// Whether that has removed any since the last call.
  bool has_removed() { return std::exchange(removed_, false); }
  /// Ends old pins. Once in a lease it also looks for what a crash left behind.
  void sweep(wire::Instant now);

 private:
  struct Pin {
    wire::PublicKey owner;
    std::set<wire::Hash> blobs;
    wire::Instant expires;
    std::set<wire::Hash> sent_in_full;
    /// If a sender that must prove has made it: who that is, and what each blob counts for.
    std::optional<wire::PublicKey> prover;
    std::map<wire::Hash, std::int64_t> charges;
  };

  void charge(const Sender& device, const wire::Upload& upload);
  [[nodiscard]] bool needed(const wire::Hash& hash) const;

  wire::Loop& loop_;
  BlobStore& store_;
  Table& table_;
  std::map<wire::PinId, Pin> pins_;
  std::map<wire::Hash, int> pin_counts_;
  /// How many blobs each device has pinned.
  std::map<wire::PublicKey, std::size_t> pinned_;
  bool removed_ = false;
  bool unsynced_ = false;
  std::map<wire::PublicKey, std::int64_t> charged_;
  std::vector<wire::Hash> suspects_;
  /// Who waits for each draft that is being verified.
  std::map<std::string, std::vector<wire::Done<wire::BlobState>>> sealing_;
  /// Each draft's size at the last sweep, and how many sweeps it has been that.
  std::map<std::string, std::pair<std::int64_t, int>> idle_drafts_;
  std::optional<wire::Instant> next_sweep_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::space
