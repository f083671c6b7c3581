#pragma once

#include "space/table.hpp"

namespace skep::space {

/// Who holds which tuples, and until when. A claim ends with its last tuple.
class Claims {
 public:
  struct Lease {
    std::string device;
    wire::Duration term{};
    std::set<wire::TupleId> tuples;
    wire::Instant deadline;
    bool fleeting = false;
    wire::Instant since;
    std::optional<double> note;
  };

  Claims(Table& table, Journal& journal) : table_(table), journal_(journal) {}

  /// After the claim's tuples, which have lower ids.
  void load(std::int64_t id, const Row& row);
  /// Renewals are not stored, so a restart gives each claim a fresh lease.
  void renew_all(wire::Instant now);

  /// The tuples of `lease` must be unclaimed.
  wire::ClaimId grant(Lease lease, wire::Instant now);
  [[nodiscard]] const Lease* find(wire::ClaimId claim) const;
  bool renew(wire::ClaimId claim, wire::Instant now);

  /// Those of `wanted` that the claim holds, or all that it holds if `wanted` is empty.
  std::vector<Stored*> held(wire::ClaimId claim, const std::vector<wire::TupleId>& wanted);
  /// All that a device holds. It looks through every claim.
  std::vector<Stored*> held_by(const std::string& device);
  /// Puts tuples of one claim back in their places.
  void release(wire::ClaimId claim, const std::vector<Stored*>& tuples);
  /// Call before erasing a claimed tuple.
  void forget(const Stored& tuple);

  [[nodiscard]] std::optional<std::pair<wire::Instant, wire::ClaimId>> next_lapse() const;

 private:
  void save(wire::ClaimId claim, const Lease& lease);

  Table& table_;
  Journal& journal_;
  std::unordered_map<wire::ClaimId, Lease> leases_;
  std::set<std::pair<wire::Instant, wire::ClaimId>> deadlines_;
};

}  // namespace skep::space
