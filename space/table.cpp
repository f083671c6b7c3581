#include "space/table.hpp"

#include "space/prefix.hpp"
#include "wire/codec.hpp"

namespace skep::space {
namespace {

struct SpaceRow {
  std::string name;
  std::optional<wire::Duration> expires;
  SKEP_FIELDS(name, expires)
};

struct TupleRow {
  std::string space;
  std::string key;
  wire::Tuple tuple;
  wire::Duration born{};
  std::optional<wire::Duration> expires;
  SKEP_TERSE
  SKEP_FIELDS(space, key, tuple, born, expires)
};

std::optional<wire::Duration> to_row(std::optional<wire::Instant> instant) {
  return instant ? std::optional(instant->time_since_epoch()) : std::nullopt;
}

std::optional<wire::Instant> from_row(std::optional<wire::Duration> duration) {
  return duration ? std::optional(wire::Instant(*duration)) : std::nullopt;
}

std::size_t memory_of(const Stored& tuple) {
  constexpr std::size_t kIndexEntries = 240;
  return sizeof(Stored) + kIndexEntries + tuple.key.size() + wire::footprint(tuple.tuple);
}

}  // namespace

std::vector<wire::BlobRef> blobs_in(const wire::Tuple& tuple) {
  std::vector<wire::BlobRef> blobs;
  for (const wire::Value& field : tuple) wire::collect_blobs(field, blobs);
  return blobs;
}

void Table::load_space(std::int64_t id, const Row& row) {
  const auto saved = wire::from_value<SpaceRow>(wire::decode(row.body));
  Space& space = spaces_[saved.name] = {.id = id, .name = saved.name};
  set_expiry(space, from_row(saved.expires));
}

void Table::load_tuple(std::int64_t id, const Row& row) {
  auto saved = wire::from_value<TupleRow>(wire::decode(row.body));
  Space* space = find_space(saved.space);
  if (space == nullptr) throw wire::BadInput("a tuple belongs to no space");
  place({.id = wire::TupleId{id},
         .space = space,
         .key = std::move(saved.key),
         .tuple = std::move(saved.tuple),
         .bytes = row.body.size(),
         .born = wire::Instant(saved.born),
         .expires = from_row(saved.expires),
         .used = true});
}

void Table::finish_loading() {
  for (auto& [name, space] : spaces_) {
    space.newest_taken =
        wire::TupleId{journal_.last_id()};  // It is not stored, so any may have been.
    space.revision = journal_.next_id();
  }
}

Space* Table::find_space(std::string_view name) {
  const auto found = spaces_.find(name);
  return found == spaces_.end() ? nullptr : &found->second;
}

void Table::make_space(const std::string& name, std::optional<wire::Instant> expires) {
  const auto [entry, made] = spaces_.try_emplace(name);
  Space& space = entry->second;
  if (!made && space.expires == expires) return;
  if (made) space = {.id = journal_.next_id(), .name = name, .revision = journal_.next_id()};
  set_expiry(space, expires);
  journal_.write(space.id, RowKind::space, wire::to_value(SpaceRow{name, to_row(expires)}));
}

void Table::drop_space(Space& space) {
  set_expiry(space, std::nullopt);
  journal_.erase(space.id);
  spaces_.erase(spaces_.find(space.name));
}

void Table::set_expiry(Space& space, std::optional<wire::Instant> expires) {
  if (space.expires) space_expiries_.erase({*space.expires, space.name});
  space.expires = expires;
  if (expires) space_expiries_.emplace(*expires, space.name);
}

Stored* Table::find(wire::TupleId id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

Stored* Table::find(Space& space, std::string_view key) {
  const auto found = space.keys.find(key);
  return found == space.keys.end() ? nullptr : found->second;
}

void Table::scan(Space& space, const wire::Template& pattern, wire::TupleId after, bool claimed_too,
                 const Visitor& visit) {
  const auto go_on = [&](Stored& tuple) {
    const bool hidden = tuple.claim != wire::ClaimId::none && !claimed_too;
    return hidden || !wire::matches(pattern, tuple.tuple) || visit(tuple);
  };
  if ((claimed_too && space.index.size() < space.tuples.size()) || pattern.empty()) {
    auto entry = space.tuples.upper_bound(after);
    while (entry != space.tuples.end() && go_on(entry->second)) ++entry;
    return;
  }
  space.index.scan(prefix_of(pattern), after, std::cref(go_on));
}

bool Table::should_be_cold(const Stored& tuple) const {
  return is_cold_ != nullptr && journal_.can_read_back() && !tuple.fleeting &&
         tuple.tuple.back().type() == wire::Type::map && is_cold_(tuple.space->name, tuple.tuple);
}

wire::Tuple Table::whole(const Stored& tuple) const {
  if (!tuple.cold) return tuple.tuple;
  const Row row = journal_.read_back(static_cast<std::int64_t>(tuple.id));
  return wire::from_value<TupleRow>(wire::decode(row.body)).tuple;
}

Stored& Table::insert(Stored tuple) {
  tuple.id = wire::TupleId{journal_.next_id()};
  tuple.space->revision = journal_.last_id();
  const auto row = [&] {
    return wire::to_value(TupleRow{tuple.space->name, tuple.key, tuple.tuple,
                                   tuple.born.time_since_epoch(), to_row(tuple.expires)});
  };
  if (should_be_cold(tuple)) {
    journal_.write_cold(journal_.last_id(), row());
  } else if (!tuple.fleeting && journal_.durable()) {
    journal_.write(journal_.last_id(), RowKind::tuple, row());
  }
  return place(std::move(tuple));
}

Stored& Table::place(Stored tuple) {
  tuple.cold = should_be_cold(tuple);
  if (tuple.cold) {
    std::vector<wire::BlobRef> blobs;
    wire::collect_blobs(tuple.tuple.back(), blobs);
    tuple.tuple.back() = wire::Map{{"blobs", wire::to_value(blobs)}};
  }
  Space& space = *tuple.space;
  const wire::TupleId id = tuple.id;
  Stored& placed = space.tuples.emplace_hint(space.tuples.end(), id, std::move(tuple))->second;
  by_id_[id] = &placed;
  memory_ += memory_of(placed);
  if (!placed.key.empty()) space.keys[placed.key] = &placed;
  if (placed.expires) tuple_expiries_.emplace(*placed.expires, id);
  for (const wire::BlobRef& blob : blobs_in(placed.tuple)) ++blob_uses_[blob.hash];
  space.index.add(placed);
  return placed;
}

void Table::erase(Stored& tuple) {
  Space& space = *tuple.space;
  const wire::TupleId id = tuple.id;
  space.newest_taken = std::max(space.newest_taken, id);
  if (tuple.claim == wire::ClaimId::none) space.index.remove(tuple);
  for (const wire::BlobRef& blob : blobs_in(tuple.tuple)) {
    if (--blob_uses_[blob.hash] > 0) continue;
    blob_uses_.erase(blob.hash);
    orphans_.push_back(blob.hash);
  }
  if (tuple.expires) tuple_expiries_.erase({*tuple.expires, id});
  if (!tuple.key.empty()) space.keys.erase(tuple.key);
  if (!tuple.fleeting) journal_.erase(static_cast<std::int64_t>(id));
  space.revision = journal_.next_id();
  by_id_.erase(id);
  memory_ -= memory_of(tuple);
  space.tuples.erase(id);
}

void Table::set_claim(Stored& tuple, wire::ClaimId claim) {
  tuple.claim = claim;
  if (claim == wire::ClaimId::none) {
    tuple.used = true;
    tuple.space->index.add(tuple);
  } else {
    tuple.space->newest_taken = std::max(tuple.space->newest_taken, tuple.id);
    tuple.space->index.remove(tuple);
  }
}

std::optional<wire::Instant> Table::next_expiry() const {
  std::optional<wire::Instant> next;
  if (!tuple_expiries_.empty()) next = tuple_expiries_.begin()->first;
  if (!space_expiries_.empty() && (!next || space_expiries_.begin()->first < *next)) {
    next = space_expiries_.begin()->first;
  }
  return next;
}

Stored* Table::expired_tuple(wire::Instant now) {
  const auto first = tuple_expiries_.begin();
  return first != tuple_expiries_.end() && first->first <= now ? find(first->second) : nullptr;
}

Space* Table::expired_space(wire::Instant now) {
  const auto first = space_expiries_.begin();
  return first != space_expiries_.end() && first->first <= now ? find_space(first->second)
                                                               : nullptr;
}

}  // namespace skep::space
