#include "client/blob_cache.hpp"

#include <fmt/core.h>

namespace skep::client {
namespace {

/// The cache never takes the last of a disk.
constexpr std::int64_t kSpareDisk = 32 << 20;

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
    add(blob.hash, blob.size, State::unverified);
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
  return items_[name] = {.size = size, .state = state};
}

Handle BlobCache::fetch(const wire::Piece& piece, Progress progress,
                        wire::Done<wire::Content> done) {
  // The whole blob serves any range of it.
  const auto whole = items_.find(piece.blob->hash);
  const bool from_whole = whole != items_.end() && whole->second.state == State::ready;
  const wire::Hash name = from_whole ? piece.blob->hash : cache_name(piece);

  Item& item = items_.contains(name) ? items_[name] : add(name, 0, State::draft);
  if (item.idle) idle_.erase(*std::exchange(item.idle, std::nullopt));
  const std::int64_t user = ++last_user_;
  item.users[user] = {piece, std::move(progress), std::move(done)};
  grid_.loop().post(lifetime_.bind([this, name] { advance(name); }));
  return wire::on_drop(lifetime_.bind([this, name, user] { leave(name, user); }));
}

void BlobCache::advance(const wire::Hash& name) {
  const auto found = items_.find(name);
  if (found == items_.end() || found->second.users.empty()) return;
  Item& item = found->second;
  if (item.download || item.state == State::verifying) return;
  // Someone may have cleared the folder by hand.
  if (item.state == State::ready && !store_.find(name)) item.state = State::draft;
  if (item.state == State::ready) return tell_users(name, std::nullopt);
  if (item.state == State::unverified) return verify(name, false);

  const wire::Piece& asked = item.users.begin()->second.piece;
  const wire::Piece piece = name == asked.blob->hash ? wire::Piece::of(*asked.blob) : asked;
  const std::string draft = wire::to_hex(name);
  // What is there of a range could not be verified.
  is_whole(piece) ? store_.expect_digest(draft) : store_.discard(draft);
  const std::int64_t growth = piece.size - item.size;
  if (!shrink(limits_.most - growth, piece.size - store_.draft_size(draft))) {
    return tell_users(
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
                             if (!outcome) return tell_users(name, outcome.error());
                             verify(name, true);
                           });
}

void BlobCache::verify(const wire::Hash& name, bool fresh) {
  Item& item = items_.at(name);
  item.state = State::verifying;
  const bool hashed = name == item.users.begin()->second.piece.blob->hash;
  const auto check = [&store = store_, name, fresh, hashed] {
    const std::string draft = wire::to_hex(name);
    if (!fresh) return hashed && wire::sha256(store.find(name).value()) == name;
    if (hashed && store.digest(draft) != name) return false;
    store.publish(draft, name);
    return true;
  };
  grid_.loop().offload<bool>(check, lifetime_.bind([=, this, &item](wire::Expected<bool> sound) {
    item.state = sound && *sound ? State::ready : State::draft;
    if (item.state == State::draft) {
      store_.remove(name);
      store_.discard(wire::to_hex(name));
    }
    if (item.users.empty()) return rest(name);
    // The first bad download may have resumed a damaged draft. After a second, blame the server.
    if (item.state == State::draft && fresh && std::exchange(item.failed_once, true)) {
      return tell_users(name, wire::Error(wire::Code::missing_blob,
                                          fmt::format("the server's copy of blob {} is damaged",
                                                      wire::to_hex(name))));
    }
    advance(name);
  }));
}

void BlobCache::tell_users(const wire::Hash& name, const std::optional<wire::Error>& error) {
  // Each callback may drop any user, and with the last of them the item.
  for (std::int64_t told = 0; items_.contains(name);) {
    auto& users = items_[name].users;
    const auto next = users.upper_bound(told);
    if (next == users.end()) return;
    told = next->first;
    const wire::Done<wire::Content> done = std::exchange(next->second.done, nullptr);
    if (!done) continue;
    const wire::Piece& piece = next->second.piece;
    done(wire::attempt([&] {
      if (error) throw wire::Error(*error);
      return store_.find(name).value().slice(name == piece.blob->hash ? piece.offset : 0,
                                             piece.size);
    }));
  }
}

void BlobCache::leave(const wire::Hash& name, std::int64_t user) {
  Item& item = items_.at(name);
  item.users.erase(user);
  if (!item.users.empty() || item.state == State::verifying) return;
  item.download = nullptr;
  rest(name);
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

void BlobCache::adopt(const wire::BlobRef& blob, const wire::Content& content) {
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
  add(blob.hash, blob.size, State::ready);
  rest(blob.hash);
}

}  // namespace skep::client
