#pragma once

#include <set>

#include "client/grid.hpp"
#include "client/home.hpp"

namespace skep::node {

/// The keys of the devices that this one has seen revoked.
inline constexpr std::string_view kRevocationsFile = "revoked.json";

/// A root that is restored from a backup knows nothing of the revocations since. So each personal
/// device remembers them, and revokes again whichever it finds back among the members. That cannot
/// undo a later pairing, which always has a new key.
class Revocations {
 public:
  Revocations(client::Grid& grid, const client::Home& home);

 private:
  void watch();
  void review(const client::Entries& members);
  void revoke_again(const std::string& name);

  client::Grid& grid_;
  const client::Home& home_;
  std::set<std::string> keys_;
  client::Handle mirror_;
  wire::Timer pause_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::node
