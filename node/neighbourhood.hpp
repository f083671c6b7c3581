#pragma once

#include "coordinator/prober.hpp"
#include "coordinator/relay.hpp"
#include "coordinator/surveyor.hpp"
#include "worker/executer.hpp"

namespace skep::node {

/// A device's place in the grid: it measures its links, follows the root's topology, and takes the
/// routes and the appointment that this gives it. On the root, it also makes that topology.
class Neighbourhood {
 public:
  struct Settings {
    std::optional<client::Location> location;
    bool may_coordinate = true;
    /// Used only on the root.
    coordinator::Surveyor::Settings surveying;
  };

  /// `changed` is told when `describe` or `locality` would say something new.
  Neighbourhood(client::Grid& grid, client::Blobs& blobs, wire::Duration lease, Settings settings,
                std::function<void()> changed);

  /// Call it when the directory has changed.
  void servers_changed();
  coordinator::Prober& prober() { return prober_; }
  /// Hands back what it relays, and relays no more.
  void resign();

  void describe(client::Presence& presence, bool willing) const;
  [[nodiscard]] worker::Executer::Locality locality() const;

 private:
  void adopt();
  /// Declines to coordinate for a while, so that the members go elsewhere.
  void rest();

  client::Grid& grid_;
  client::Blobs& blobs_;
  wire::Duration lease_;
  Settings settings_;
  std::function<void()> changed_;
  coordinator::Prober prober_;
  std::optional<coordinator::Surveyor> surveyor_;
  client::Topology topology_;
  std::optional<coordinator::Relay> relay_;
  wire::Timer resting_;
  client::Handle mirror_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::node
