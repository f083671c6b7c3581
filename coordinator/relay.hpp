#pragma once

#include "coordinator/relayed_run.hpp"

namespace skep::coordinator {

/// The coordinator's role, for one appointment: it relays the runs of every server outside its
/// cluster. Destroying it hands their tasks back.
class Relay {
 public:
  /// `no_room` is told if a job's inputs cannot be kept here. It must not destroy the relay.
  Relay(client::Grid& grid, client::Blobs& blobs, wire::Duration lease, client::Cluster cluster,
        std::function<void()> no_room);
  ~Relay();

  [[nodiscard]] std::int64_t appointment() const { return cluster_.appointment; }
  /// Call it when the cluster's members or the directory have changed.
  void update(client::Cluster cluster);

 private:
  struct Upstream {
    client::Handle mirror;
    std::vector<std::pair<client::Patch, wire::Instant>> patches;
  };

  void look_at_members();
  void revise();

  client::Grid& grid_;
  client::Blobs& blobs_;
  wire::Duration lease_;
  std::function<void()> no_room_;
  client::Cluster cluster_;
  std::vector<client::Presence> members_;
  std::map<wire::ServerId, Upstream> upstreams_;
  std::map<std::string, std::unique_ptr<RelayedRun>> runs_;
  client::Handle census_;
  wire::Timer next_census_;
};

}  // namespace skep::coordinator
