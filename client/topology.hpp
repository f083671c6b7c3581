#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "wire/fields.hpp"

// How a grid lies: what its devices measure, and what the root makes of that.

namespace skep::client {

/// On the root: the one `Topology`, under `kTopologyKey`.
inline const std::string kTopologySpace = "skep.topology";
inline const std::string kTopologyKey = "topology";
/// On a server: while it coordinates, its `Relaying` and a `Patch` for each run that it relays.
inline const std::string kRelayedSpace = "skep.relayed";

/// A device's direct link to a server.
struct Proximity {
  /// In seconds. Absent if the server cannot be reached directly.
  std::optional<double> round_trip;
  /// Bytes a second, from the server. 0 if it is not known.
  double bandwidth = 0;
  SKEP_FIELDS(round_trip, bandwidth)
  bool operator==(const Proximity&) const = default;
};

/// In degrees north and east.
struct Location {
  double latitude = 0;
  double longitude = 0;
  SKEP_FIELDS(latitude, longitude)
  bool operator==(const Location&) const = default;
};

/// Where a device stands.
struct Whereabouts {
  /// By the server's name. One that is not here has not been tried yet.
  std::map<std::string, Proximity> links;
  std::optional<Location> location;
  /// Its IP address, as the root sees it.
  std::string address;
  bool may_coordinate = false;
  SKEP_FIELDS(links, location, address, may_coordinate)
  bool operator==(const Whereabouts&) const = default;
};

struct Cluster {
  /// That of one of its members.
  std::string name;
  std::vector<std::string> members;
  /// The root's own cluster has none, and neither has one without a server.
  std::optional<std::string> coordinator;
  /// The next in line first.
  std::vector<std::string> alternates;
  /// Rises with each appointment in the grid. Members use only the relay that has this number.
  std::int64_t appointment = 0;
  SKEP_FIELDS(name, members, coordinator, alternates, appointment)
  bool operator==(const Cluster&) const = default;

  [[nodiscard]] bool has(const std::string& device) const {
    return std::ranges::count(members, device) > 0;
  }
};

/// A way to a server that is better than the direct one.
struct Route {
  std::string from;
  std::string to;
  /// The servers in between, in order.
  std::vector<std::string> via;
  SKEP_FIELDS(from, to, via)
  bool operator==(const Route&) const = default;
};

struct Topology {
  SKEP_TYPE(topology)
  /// The root's comes first.
  std::vector<Cluster> clusters;
  std::vector<Route> routes;
  std::int64_t appointments = 0;
  SKEP_FIELDS(clusters, routes, appointments)
  bool operator==(const Topology&) const = default;

  /// Null if it is in none.
  [[nodiscard]] const Cluster* cluster_of(const std::string& device) const {
    const auto found =
        std::ranges::find_if(clusters, [&](const Cluster& cluster) { return cluster.has(device); });
    return found == clusters.end() ? nullptr : &*found;
  }
};

/// A coordinator's word that its relay is open. It is fleeting.
struct Relaying {
  SKEP_TYPE(relaying)
  std::int64_t appointment = 0;
  SKEP_FIELDS(appointment)
};

}  // namespace skep::client
