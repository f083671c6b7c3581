#include "space/claims.hpp"

#include "wire/codec.hpp"

namespace skep::space {
namespace {

/// Completing a tuple does not rewrite this row, so it may name tuples that are gone.
struct ClaimRow {
  std::string device;
  wire::Duration term{};
  std::vector<wire::TupleId> tuples;
  SKEP_FIELDS(device, term, tuples)
};

}  // namespace

void Claims::load(std::int64_t id, const Row& row) {
  const auto saved = wire::from_value<ClaimRow>(wire::decode(row.body));
  Lease lease{.device = saved.device, .term = saved.term};
  for (const wire::TupleId tuple_id : saved.tuples) {
    if (Stored* tuple = table_.find(tuple_id)) {
      Table::set_claim(*tuple, wire::ClaimId{id});
      lease.tuples.insert(tuple_id);
    }
  }
  if (lease.tuples.empty()) {
    journal_.erase(id);  // It held only fleeting tuples.
  } else {
    leases_.emplace(wire::ClaimId{id}, std::move(lease));
  }
}

void Claims::renew_all(wire::Instant now) {
  for (const auto& [claim, lease] : leases_) renew(claim, now);
}

wire::ClaimId Claims::grant(Lease lease, wire::Instant now) {
  const wire::ClaimId claim{journal_.next_id()};
  for (const wire::TupleId id : lease.tuples) Table::set_claim(*table_.find(id), claim);
  save(claim, lease);
  leases_.emplace(claim, std::move(lease));
  renew(claim, now);
  return claim;
}

const Claims::Lease* Claims::find(wire::ClaimId claim) const {
  const auto found = leases_.find(claim);
  return found == leases_.end() ? nullptr : &found->second;
}

bool Claims::renew(wire::ClaimId claim, wire::Instant now) {
  const auto found = leases_.find(claim);
  if (found == leases_.end()) return false;
  Lease& lease = found->second;
  deadlines_.erase({lease.deadline, claim});
  lease.deadline = now + lease.term;
  deadlines_.emplace(lease.deadline, claim);
  return true;
}

std::vector<Stored*> Claims::held(wire::ClaimId claim, const std::vector<wire::TupleId>& wanted) {
  std::vector<Stored*> tuples;
  const Lease* lease = find(claim);
  if (lease == nullptr) return tuples;
  const std::set<wire::TupleId> distinct(wanted.begin(), wanted.end());
  for (const wire::TupleId id : wanted.empty() ? lease->tuples : distinct) {
    if (lease->tuples.contains(id)) tuples.push_back(table_.find(id));
  }
  return tuples;
}

std::vector<Stored*> Claims::held_by(const std::string& device) {
  std::vector<Stored*> tuples;
  for (const auto& [claim, lease] : leases_) {
    if (lease.device != device) continue;
    for (const wire::TupleId id : lease.tuples) tuples.push_back(table_.find(id));
  }
  return tuples;
}

void Claims::release(wire::ClaimId claim, const std::vector<Stored*>& tuples) {
  for (Stored* tuple : tuples) {
    forget(*tuple);
    Table::set_claim(*tuple, wire::ClaimId::none);
  }
  if (const Lease* rest = find(claim)) save(claim, *rest);
}

void Claims::forget(const Stored& tuple) {
  const auto found = leases_.find(tuple.claim);
  Lease& lease = found->second;
  lease.tuples.erase(tuple.id);
  if (!lease.tuples.empty()) return;
  if (!lease.fleeting) journal_.erase(static_cast<std::int64_t>(tuple.claim));
  deadlines_.erase({lease.deadline, tuple.claim});
  leases_.erase(found);
}

std::optional<std::pair<wire::Instant, wire::ClaimId>> Claims::next_lapse() const {
  return deadlines_.empty() ? std::nullopt : std::optional(*deadlines_.begin());
}

void Claims::save(wire::ClaimId claim, const Lease& lease) {
  if (lease.fleeting) return;
  const ClaimRow row{lease.device, lease.term, {lease.tuples.begin(), lease.tuples.end()}};
  journal_.write(static_cast<std::int64_t>(claim), RowKind::claim, wire::to_value(row));
}

}  // namespace skep::space
