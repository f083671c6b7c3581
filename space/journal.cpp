#include "space/journal.hpp"

#include <limits>

#include "wire/codec.hpp"
#include "wire/fields.hpp"

namespace skep::space {
namespace {

struct MetaRow {
  std::int64_t last_id = 0;
  wire::Duration clock{};
  SKEP_FIELDS(last_id, clock)
};

/// Last in the table, so that it shares a page with the newest rows.
constexpr std::int64_t kMetaId = std::numeric_limits<std::int64_t>::max();

/// Fleeting tuples and claims take ids without a commit. A restart skips more than can have gone
/// that way: the clock is committed every minute.
constexpr std::int64_t kRestartGap = std::int64_t{1} << 30;

/// A thousand restarts.
constexpr std::int64_t kRestoreGap = kRestartGap << 10;

}  // namespace

wire::Instant Journal::resume(const Row& meta) {
  const auto row = wire::from_value<MetaRow>(wire::decode(meta.body));
  last_id_ = row.last_id + kRestartGap;
  return wire::Instant(row.clock);
}

void Journal::skip_ids_of_original() { last_id_ += kRestoreGap; }

void Journal::write(std::int64_t id, RowKind kind, const wire::Value& body) {
  ++writes_;
  if (durable_) pending_[id] = Row{kind, wire::encode(body)};
}

void Journal::write_cold(std::int64_t id, const wire::Value& body) {
  ++writes_;
  pending_[id] = Row{RowKind::tuple, wire::encode(body)};
}

Row Journal::read_back(std::int64_t id) const {
  const auto pending = pending_.find(id);
  return pending != pending_.end() ? pending->second.value() : store_->find(id);
}

void Journal::erase(std::int64_t id) {
  ++writes_;
  if (durable_) pending_[id] = std::nullopt;
}

void Journal::commit(Store& store, wire::Instant now) {
  write(kMetaId, RowKind::meta, wire::to_value(MetaRow{last_id_, now.time_since_epoch()}));
  store.commit(pending_);
  pending_.clear();
}

}  // namespace skep::space
