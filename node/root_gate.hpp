#pragma once

#include "client/grid_tuples.hpp"
#include "node/member_gate.hpp"

namespace skep::node {

/// Admits the members and invitations in the root's own table, and pairs new devices.
class RootGate final : public MemberGate {
 public:
  space::Pass pass(space::Table& table, const wire::PublicKey& key) override;
  wire::Paired pair(space::Engine& engine, const wire::PublicKey& invitation,
                    const wire::Pair& request) override;

 private:
  static wire::Paired enrol(space::Engine& engine, const wire::PublicKey& invitation,
                            const wire::Pair& request);
};

/// `key` is in hexadecimal.
std::optional<client::Member> find_member(space::Table& table, const std::string& key);
/// Whether a member that is not revoked has this name.
bool name_taken(space::Table& table, const std::string& name);

}  // namespace skep::node
