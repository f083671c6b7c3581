#pragma once

#include "client/grid.hpp"
#include "node/member_gate.hpp"
#include "space/server.hpp"

namespace skep::node {

/// A further server. It holds spaces for the jobs that clients place on it, and admits the root's
/// members, by a copy of the root's table that lasts while the root is away. Guests use only the
/// root.
class Branch final : private MemberGate {
 public:
  Branch(wire::Loop& loop, const wire::PublicKey& key, space::Store* store, space::BlobStore* blobs,
         std::size_t memory = SIZE_MAX);

  space::Server& server() { return server_; }
  /// Copies the members from now on, and enters this server in the directory. `ready` is called
  /// once both have happened. Call `leave` before the grid goes.
  void enrol(client::Grid& grid, std::vector<std::string> addresses, std::function<void()> ready);
  void leave() { mirror_ = known_jobs_ = nullptr; }

 private:
  space::Pass pass(space::Table& table, const wire::PublicKey& key) override;
  wire::Paired pair(space::Engine& engine, const wire::PublicKey& invitation,
                    const wire::Pair& request) override;

  void copy(const client::Entries& members);
  /// A root that has been restored from a backup does not know of the jobs that came later.
  void name_jobs(client::Grid& grid, const client::Entries& known);

  wire::PublicKey key_;
  space::Server server_;
  client::Handle mirror_;
  client::Handle known_jobs_;
};

}  // namespace skep::node
