#include "space/blob_service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/limits.hpp"

namespace skep::space {
namespace {

/// An upload that has been cut can be resumed for this many sweeps: a day.
constexpr int kDraftSweeps = 24;
/// Even the smallest blob counts for this much, which bounds their number.
constexpr std::int64_t kLeastCharge = 64 << 10;

std::string draft_name(const BlobService::Sender& device, const wire::BlobRef& blob) {
  return fmt::format("{}-{}", wire::to_hex(blob.hash), device.key.hex().substr(0, 16));
}

}  // namespace

void BlobService::charge(const Sender& device, const wire::Upload& upload) {
  const auto known = pins_.find(upload.pin);
  const bool fresh = known == pins_.end();
  if (!fresh && known->second.prover != device.key)
    throw wire::Error(wire::Code::refused, "that pin is another device's");
  const bool again = !fresh && known->second.charges.contains(upload.blob.hash);
  const std::int64_t more = std::max(upload.blob.size, kLeastCharge) -
                            (again ? known->second.charges.at(upload.blob.hash) : 0);
  if (more <= 0) return;
  if (more > kMostUnprovenBytes - charged_[device.key]) {
    throw wire::Error(wire::Code::refused, fmt::format("a guest can upload only {} at a time",
                                                       wire::format_size(kMostUnprovenBytes)));
  }
  Pin& pin = pins_[upload.pin];
  pin.prover = device.key;
  pin.charges[upload.blob.hash] += more;
  charged_[device.key] += more;
}

void BlobService::pin(const Sender& device, const wire::Upload& upload, wire::Instant now) {
  if (pinned_[device.key] >= wire::limits::kPinnedBlobs &&
      !(pins_.contains(upload.pin) && pins_[upload.pin].blobs.contains(upload.blob.hash))) {
    throw wire::Error(wire::Code::full,
                      fmt::format("this device has {} uploads that are pinned on the server",
                                  pinned_[device.key]));
  }
  if (device.must_prove) charge(device, upload);
  Pin& group = pins_[upload.pin];
  if (group.blobs.empty()) group.owner = device.key;
  group.expires = now + kPinLease;
  if (group.blobs.insert(upload.blob.hash).second) {
    ++pin_counts_[upload.blob.hash];
    ++pinned_[group.owner];
  }
}

wire::BlobState BlobService::offer(const BlobService::Sender& device, const wire::Upload& upload,
                                   wire::Instant now) {
  pin(device, upload, now);
  const bool may_know =
      !device.must_prove || pins_[upload.pin].sent_in_full.contains(upload.blob.hash);
  if (may_know && store_.find(upload.blob.hash))
    return {.have = require(upload.blob).size, .sealed = true};
  const std::string draft = draft_name(device, upload.blob);
  return {.have = sealing_.contains(draft) ? upload.blob.size
                                           : std::min(store_.draft_size(draft), upload.blob.size)};
}

wire::BlobState BlobService::write(const BlobService::Sender& device, const wire::BlobWrite& write,
                                   wire::Instant now) {
  const wire::BlobRef& blob = write.upload.blob;
  const std::int64_t size = std::ssize(write.data.bytes());
  if (write.offset < 0 || size > wire::limits::kChunkBytes || write.offset > blob.size - size) {
    throw wire::BadInput("a chunk is too long, or lies outside its blob");
  }
  const wire::BlobState state = offer(device, write.upload, now);
  if (write.offset > state.have || write.offset + size <= state.have) return state;
  if (store_.room() - kBlobReserveBytes < blob.size - write.offset) {
    throw wire::Error(wire::Code::full, fmt::format("the server's disk has no room for {}",
                                                    wire::format_size(blob.size)));
  }
  const std::string draft = draft_name(device, blob);
  if (write.offset == 0) store_.expect_digest(draft);
  store_.write(draft, write.offset, write.data.bytes());
  return {.have = write.offset + size};
}

void BlobService::seal(const BlobService::Sender& device, const wire::Upload& upload,
                       wire::Instant now, wire::Done<wire::BlobState> done) {
  const wire::BlobState state = offer(device, upload, now);
  if (state.sealed || state.have < upload.blob.size) {
    loop_.post([state, done = std::move(done)] { done(state); });
    return;
  }
  const std::string draft = draft_name(device, upload.blob);
  auto& waiting = sealing_[draft];
  waiting.emplace_back(
      [this, upload, done = std::move(done)](wire::Expected<wire::BlobState> outcome) {
        const auto pin = pins_.find(upload.pin);
        if (outcome && outcome->sealed && pin != pins_.end())
          pin->second.sent_in_full.insert(upload.blob.hash);
        done(std::move(outcome));
      });
  if (waiting.size() > 1) return;
  loop_.offload<wire::BlobState>(
      [&store = store_, draft, blob = upload.blob] {
        if (store.draft_size(draft) != blob.size || store.digest(draft) != blob.hash) {
          store.discard(draft);
          return wire::BlobState{};
        }
        store.publish(draft, blob.hash);
        return wire::BlobState{.have = blob.size, .sealed = true};
      },
      lifetime_.bind([this, draft](const wire::Expected<wire::BlobState>& outcome) {
        const auto waiters = sealing_.extract(draft);
        for (const auto& waiter : waiters.mapped()) waiter(outcome);
      }));
}

wire::BlobData BlobService::census(const wire::BlobCensus& request) const {
  std::string kept;
  for (const wire::Hash& hash : wire::view_as<wire::Hash>(request.hashes.data))
    kept += static_cast<char>(needed(hash));
  return {std::move(kept)};
}

wire::Content BlobService::require(const wire::BlobRef& blob) const {
  std::optional<wire::Content> content = store_.find(blob.hash);
  if (!content || content->size != blob.size) {
    throw wire::Error(wire::Code::missing_blob,
                      fmt::format("the server has no blob {}", wire::to_hex(blob.hash)));
  }
  return std::move(*content);
}

bool BlobService::was_sent_in_full(const std::vector<wire::PinId>& pins,
                                   const wire::Hash& hash) const {
  return std::ranges::any_of(pins, [&](wire::PinId id) {
    const auto pin = pins_.find(id);
    return pin != pins_.end() && pin->second.sent_in_full.contains(hash);
  });
}

void BlobService::renew(wire::PinId pin, wire::Instant now) {
  if (const auto found = pins_.find(pin); found != pins_.end())
    found->second.expires = now + kPinLease;
}

void BlobService::unpin(wire::PinId pin) {
  const auto ended = pins_.extract(pin);
  if (!ended) return;
  pinned_[ended.mapped().owner] -= ended.mapped().blobs.size();
  for (const wire::Hash& hash : ended.mapped().blobs) {
    if (--pin_counts_[hash] == 0) pin_counts_.erase(hash);
    suspects_.push_back(hash);
  }
  for (const auto& [hash, bytes] : ended.mapped().charges) {
    const wire::PublicKey& key = ended.mapped().prover.value();
    charged_[key] -= bytes;
    if (const std::string draft = draft_name({key}, {hash}); !sealing_.contains(draft))
      store_.discard(draft);
  }
}

bool BlobService::needed(const wire::Hash& hash) const {
  return table_.refers_to(hash) || pin_counts_.contains(hash);
}

void BlobService::require_for_tuple(const wire::BlobRef& blob) {
  if (table_.refers_to(blob.hash)) return;
  require(blob);
  unsynced_ = true;
}

void BlobService::sync() {
  if (unsynced_) store_.sync();
  unsynced_ = false;
}

void BlobService::collect() {
  std::ranges::copy(table_.take_orphans(), std::back_inserter(suspects_));
  if (suspects_.empty() || store_.is_held()) return;
  for (const wire::Hash& hash : std::exchange(suspects_, {})) {
    if (needed(hash)) continue;
    store_.remove(hash);
    removed_ = true;
  }
}

void BlobService::sweep(wire::Instant now) {
  for (auto pin = pins_.begin(); pin != pins_.end();) {
    const auto current = pin++;
    if (current->second.expires <= now) unpin(current->first);
  }
  // Pins are not stored, so after a restart every blob gets one lease of grace.
  if (!next_sweep_) next_sweep_ = now + kPinLease;
  if (now < *next_sweep_) return;
  next_sweep_ = now + kPinLease;

  for (const BlobStore::Listed& blob : store_.list()) suspects_.push_back(blob.hash);
  auto before = std::exchange(idle_drafts_, {});
  for (const BlobStore::Draft& draft : store_.drafts()) {
    const auto [size, sweeps] = before[draft.name];
    idle_drafts_[draft.name] = {draft.size, size == draft.size ? sweeps + 1 : 0};
    if (sweeps >= kDraftSweeps && !sealing_.contains(draft.name)) store_.discard(draft.name);
  }
}

}  // namespace skep::space
