// The engine's writes. Everything that can refuse a batch is checked before any of it is applied.

#include <fmt/core.h>

#include "space/engine.hpp"
#include "wire/codec.hpp"
#include "wire/limits.hpp"

namespace skep::space {
namespace {

/// A tuple whose claim has failed rests for a second, then twice as long each time, up to 17
/// minutes.
constexpr wire::Duration kFirstRest = std::chrono::seconds(1);
constexpr int kMostDoublings = 10;

void check_name(std::string_view what, const std::string& name) {
  if (name.empty() || name.size() > wire::limits::kNameBytes) {
    throw wire::BadInput(fmt::format("{} has 1 to {} bytes", what, wire::limits::kNameBytes));
  }
}

}  // namespace

void Engine::check(const wire::Batch& batch) {
  for (const wire::Guard& guard : batch.guards) check(guard);
  check(batch.changes);
}

wire::Applied Engine::apply(wire::Batch batch) {
  check(batch);

  wire::Applied applied;
  for (wire::Change& item : batch.changes) {
    std::visit(
        [&]<class Change>(Change& one) {
          if constexpr (std::same_as<Change, wire::Put>) {
            const wire::TupleId id = put(std::move(one));
            if (applied.version == wire::TupleId::none) applied.version = id;
          } else {
            change(one);
          }
        },
        item);
  }
  settle();
  return applied;
}

void Engine::check(const wire::Guard& guard) {
  if (const auto* holds = std::get_if<wire::Holds>(&guard)) {
    if (claims_.find(holds->claim) != nullptr) return;
    throw wire::Error(wire::Code::lapsed, "the claim has lapsed");
  }
  const auto& wanted = std::get<wire::HasVersion>(guard);
  const Stored* tuple = Table::find(require_space(wanted.space), wanted.key);
  if ((tuple != nullptr ? tuple->id : wire::TupleId::none) != wanted.version) {
    throw wire::Error(wire::Code::conflict,
                      fmt::format("the tuple '{}' has changed", wire::printable(wanted.key)));
  }
}

void Engine::check(const std::vector<wire::Change>& changes) {
  // Which spaces the batch itself has made or dropped so far.
  std::map<std::string_view, bool> exists;
  for (const wire::Change& item : changes) {
    if (const auto* make = std::get_if<wire::MakeSpace>(&item)) {
      check_name("a space's name", make->space);
      exists[make->space] = true;
    } else if (const auto* drop = std::get_if<wire::DropSpace>(&item)) {
      exists[drop->space] = false;
    } else if (const auto* one = std::get_if<wire::Put>(&item)) {
      const auto known = exists.find(one->space);
      if (known == exists.end()) {
        require_space(one->space);
      } else if (!known->second) {
        throw wire::Error(wire::Code::no_space, "a batch writes to a space that it drops");
      }
      if (!one->key.empty()) check_name("a key", one->key);
      wire::checked_size(one->tuple);
    }
  }
}

wire::TupleId Engine::put(wire::Put put) {
  Space& space = require_space(put.space);
  wire::Instant born = now_;
  if (Stored* old = Table::find(space, put.key)) {
    if (put.keep) return old->id;
    born = old->born;
    erase(*old);
  }
  const std::size_t bytes = wire::checked_size(put.tuple);
  const wire::TupleId id = table_
                               .insert({.space = &space,
                                        .key = std::move(put.key),
                                        .tuple = std::move(put.tuple),
                                        .bytes = bytes,
                                        .born = born,
                                        .expires = deadline_after(put.ttl),
                                        .fleeting = put.fleeting})
                               .id;
  if (!put.shun.empty() || !put.favour.empty()) {
    set_shun(id, Shun{std::move(put.shun), *deadline_after(put.shun_for), std::move(put.favour)});
  }
  arrivals_.push_back(id);
  changed_spaces_.insert(space.name);
  return id;
}

void Engine::change(const wire::Remove& remove) {
  Space* space = table_.find_space(remove.space);
  if (Stored* tuple = space != nullptr ? Table::find(*space, remove.key) : nullptr) erase(*tuple);
}

void Engine::change(const wire::Erase& match) {
  Space* space = table_.find_space(match.space);
  if (space == nullptr) return;
  std::vector<Stored*> doomed;
  Table::scan(*space, match.match, {}, true, [&](Stored& tuple) {
    doomed.push_back(&tuple);
    return true;
  });
  for (Stored* tuple : doomed) erase(*tuple);
}

void Engine::change(const wire::Complete& complete) {
  for (Stored* tuple : claims_.held(complete.claim, complete.tuples)) erase(*tuple);
}

void Engine::change(const wire::Release& release) {
  const std::vector<Stored*> tuples = claims_.held(release.claim, release.tuples);
  claims_.release(release.claim, tuples);
  for (Stored* tuple : tuples) {
    arrivals_.push_back(tuple->id);
    if (!release.failed) continue;
    set_shun(tuple->id, Shun{.until = now_ + kFirstRest * (1 << tuple->failures), .resting = true});
    if (tuple->failures < kMostDoublings) ++tuple->failures;
  }
}

void Engine::change(const wire::MakeSpace& make) {
  table_.make_space(make.space, deadline_after(make.ttl));
}

void Engine::change(const wire::DropSpace& drop) {
  Space* space = table_.find_space(drop.space);
  if (space == nullptr) return;
  change(wire::Erase{drop.space});
  changed_spaces_.insert(drop.space);
  table_.drop_space(*space);
}

void Engine::erase(Stored& tuple) {
  if (tuple.claim != wire::ClaimId::none) claims_.forget(tuple);
  set_shun(tuple.id, std::nullopt);
  changed_spaces_.insert(tuple.space->name);
  table_.erase(tuple);
}

}  // namespace skep::space
