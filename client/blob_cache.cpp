#include "client/blob_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace skep::client {
namespace {

/// The cache never takes the last of a disk.
constexpr std::int64_t kSpareDisk = 32 << 20;

/// After this many damaged copies in a row, the disk is no use.
constexpr int kMostFailures = 20;

bool is_whole(const wire::Piece& piece) { return piece.size == piece.blob->size; }

/// A range has no hash of its own, so it gets a name that no content will match.
wire::Hash cache_name(const wire::Piece& piece) {
  if (is_whole(piece)) return piece.blob->hash;
  return wire::sha256(
      fmt::format("{} {} {}", wire::to_hex(piece.blob->hash), piece.offset, piece.size));
}

}  // namespace

BlobCache::BlobCache(Grid& grid, space::BlobStore& store, Limits limits)
    : grid_(grid), store_(store), limits_(limits) {
  for (const space::BlobStore::Listed& blob : store_.list()) {
    add(blob.hash, blob.size, State::ready);
    rest(blob.hash);
  }
  for (const space::BlobStore::Draft& draft : store_.drafts()) {
    wire::Hash name;
    if (wire::from_hex(draft.name, name) && !items_.contains(name)) {
      add(name, draft.size, State::draft);
      rest(name);
    } else {
      store_.discard(draft.name);
    }
  }
  shrink(limits_.most, 0);
}

BlobCache::Item& BlobCache::add(const wire::Hash& name, std::int64_t size, State state) {
  bytes_ += size;
  return items_[name] = {.size = size, .state = state, .origin = {name, size, grid_.root_id()}};
}

std::int64_t BlobCache::capacity() const {
  return bytes_ + std::min(limits_.most - bytes_, store_.room() - kSpareDisk);
}

wire::Hash BlobCache::name_for(const wire::Piece& piece) const {
  const wire::Hash own = cache_name(piece);
  // The whole blob serves any range of it.
  const auto whole = items_.find(piece.blob->hash);
  const bool from_whole =
      !items_.contains(own) && whole != items_.end() && whole->second.state == State::ready;
  return from_whole ? piece.blob->hash : own;
}

void BlobCache::add_need(const wire::Piece& piece, CacheTurns::Needs& needs) const {
  const wire::Hash name = name_for(piece);
  needs[name] = name == piece.blob->hash ? piece.blob->size : piece.size;
}

Handle BlobCache::fetch(const wire::Piece& piece, Progress progress,
                        wire::Done<wire::Content> done) {
  const wire::Hash name = name_for(piece);
  Item& item = items_.contains(name) ? items_[name] : add(name, 0, State::draft);
  item.origin = *piece.blob;
  item.forgotten = false;
  grid_.loop().post(lifetime_.bind([this, name] { advance(name); }));
  return join(name, {piece, std::move(progress), std::move(done)});
}

Handle BlobCache::join(const wire::Hash& name, User user) {
  Item& item = items_.at(name);
  if (item.idle) idle_.erase(*std::exchange(item.idle, std::nullopt));
  item.users[++last_user_] = std::move(user);
  return wire::on_drop(lifetime_.bind([this, name, id = last_user_] { leave(name, id); }));
}

void BlobCache::advance(const wire::Hash& name) {
  const auto found = items_.find(name);
  if (found == items_.end()) return;
  Item& item = found->second;
  for (auto& [id, user] : item.users) {
    if (!user.done) continue;
    if (item.state == State::ready && !user.check) check_for(name, user);
    if (item.state == State::draft && !item.download) return start_download(name);
  }
}

void BlobCache::check_for(const wire::Hash& name, User& user) {
  const std::int64_t offset = name == user.piece.blob->hash ? user.piece.offset : 0;
  user.check =
      check_stored(grid_.loop(), store_, name, offset, user.piece.size,
                   [this, name, &user](wire::Expected<std::optional<wire::Content>> content) {
                     if (!content || !*content) return start_over(name);
                     items_.at(name).failures = 0;
                     std::exchange(user.done, nullptr)(std::move(**content));
                   });
}

void BlobCache::start_over(const wire::Hash& name) {
  Item& item = items_.at(name);
  item.state = State::draft;
  for (auto& [id, user] : item.users) user.check = nullptr;
  store_.remove(name);
  store_.discard(wire::to_hex(name));
  if (++item.failures % kMostFailures != 0) return advance(name);
  fail_users(name, wire::Error(wire::Code::full, "its disk damages what is stored on it"));
}

void BlobCache::start_download(const wire::Hash& name) {
  Item& item = items_.at(name);
  const wire::Piece& asked = item.users.begin()->second.piece;
  const wire::Piece piece = name == asked.blob->hash ? wire::Piece::of(*asked.blob) : asked;
  const std::string draft = wire::to_hex(name);
  // What is there of a range could not be verified.
  if (!is_whole(piece)) store_.discard(draft);
  store_.expect_copy(draft);
  const std::int64_t growth = piece.size - item.size;
  if (!shrink(limits_.most - growth, piece.size - store_.draft_size(draft))) {
    return fail_users(
        name, wire::Error(wire::Code::full, bytes_ + growth > limits_.most
                                                ? fmt::format("its inputs do not fit in --disk {}",
                                                              wire::format_size(limits_.most))
                                                : fmt::format("its disk has no room for {}",
                                                              wire::format_size(piece.size))));
  }
  bytes_ += growth;
  item.size = piece.size;
  const auto progress = [&item](std::int64_t bytes) {
    for (auto& [id, user] : item.users) {
      if (user.progress) user.progress(bytes);
    }
  };
  item.download = download(grid_.bulk(piece.blob->server), piece, store_, draft, progress,
                           [this, name, &item](wire::Expected<wire::Ok> outcome) {
                             item.download = nullptr;
                             if (!outcome) return fail_users(name, outcome.error());
                             publish(name);
                           });
}

void BlobCache::publish(const wire::Hash& name) {
  Item& item = items_.at(name);
  item.state = State::publishing;
  const auto work = [&store = store_, name] {
    const std::string draft = wire::to_hex(name);
    // A download that has resumed has lain on the disk in part, where only its name can vouch for
    // it.
    if (!store.is_whole_copy(draft) && store.digest(draft) != name) return false;
    store.publish(draft, name);
    return true;
  };
  grid_.loop().offload<bool>(work, lifetime_.bind([this, name, &item](wire::Expected<bool> sound) {
    item.state = State::ready;
    if (item.users.empty()) rest(name);
    if (!sound || !*sound) return start_over(name);
    advance(name);
  }));
}

void BlobCache::fail_users(const wire::Hash& name, const wire::Error& error) {
  // Each callback may drop any user, and with the last of them the item.
  for (std::int64_t told = 0; items_.contains(name);) {
    auto& users = items_[name].users;
    const auto next = users.upper_bound(told);
    if (next == users.end()) return;
    told = next->first;
    if (const auto done = std::exchange(next->second.done, nullptr)) done(error);
  }
}

void BlobCache::leave(const wire::Hash& name, std::int64_t user) {
  Item& item = items_.at(name);
  item.users.erase(user);
  if (!item.users.empty() || item.state == State::publishing) return;
  item.download = nullptr;
  rest(name);
  if (item.forgotten) return evict(name);
  if (item.state == State::draft) return;  // It may yet be resumed.
  // What could never be kept goes by itself, instead of pushing out everything else first.
  item.size > limits_.keep ? evict(name) : static_cast<void>(shrink(limits_.keep, 0));
}

void BlobCache::rest(const wire::Hash& name) {
  items_.at(name).idle = idle_.insert(idle_.end(), name);
}

bool BlobCache::shrink(std::int64_t limit, std::int64_t wanted) {
  while (bytes_ > limit || (wanted > 0 && store_.room() - kSpareDisk < wanted)) {
    if (idle_.empty()) return false;
    evict(idle_.front());
  }
  return true;
}

void BlobCache::evict(wire::Hash name) {
  const auto evicted = items_.extract(name);
  idle_.erase(*evicted.mapped().idle);
  bytes_ -= evicted.mapped().size;
  store_.remove(name);
  store_.discard(wire::to_hex(name));
}

void BlobCache::adopt(const wire::BlobRef& blob, const wire::Content& content,
                      const std::string& sums) {
  if (items_.contains(blob.hash) || blob.size > limits_.keep ||
      !shrink(limits_.keep - blob.size, 0)) {
    return;
  }
  const std::string draft = wire::to_hex(blob.hash);
  try {
    store_.fill(draft, content);
    store_.publish(draft, blob.hash);
  } catch (const wire::Error&) {
    return store_.discard(draft);  // It can be fetched if it is ever needed.
  }
  store_.keep_sums(blob.hash, sums);
  add(blob.hash, blob.size, State::ready).origin = blob;
  rest(blob.hash);
}

Handle BlobCache::send_back(const wire::Upload& upload, wire::Done<wire::Ok> done) {
  const wire::BlobRef& blob = upload.blob;
  const std::optional<wire::Content> copy = store_.find(blob.hash);
  if (!items_.contains(blob.hash) || !copy || copy->size != blob.size) return nullptr;
  // It is not checked here: the server compares it with its name.
  return std::make_shared<std::pair<Handle, Handle>>(
      join(blob.hash, {wire::Piece::of(blob)}),
      client::upload(grid_.bulk(blob.server), upload, *copy, {}, std::move(done)));
}

std::vector<wire::Hash> BlobCache::blobs_of(wire::ServerId server) const {
  std::vector<wire::Hash> blobs;
  for (const auto& [name, item] : items_) {
    if (item.origin.server == server) blobs.push_back(item.origin.hash);
  }
  std::ranges::sort(blobs);
  blobs.erase(std::unique(blobs.begin(), blobs.end()), blobs.end());
  return blobs;
}

void BlobCache::forget(const std::vector<wire::Hash>& blobs) {
  for (auto next = items_.begin(); next != items_.end();) {
    auto& [name, item] = *next++;
    if (!std::ranges::binary_search(blobs, item.origin.hash)) continue;
    item.forgotten = true;
    if (item.idle) evict(name);
  }
}

}  // namespace skep::client
