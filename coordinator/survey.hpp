#pragma once

#include <span>

#include "client/topology.hpp"
#include "coordinator/graph.hpp"

// From what devices have measured to clusters, coordinators and routes. Delays are round trips, in
// milliseconds. Nothing here has a socket or a clock.

namespace skep::coordinator {

/// One device, as the root knows it.
struct Site {
  std::string name;
  bool server = false;
  client::Whereabouts whereabouts;
  bool operator==(const Site&) const = default;
};

/// A grid to be laid out. Its first device is the root.
struct Survey {
  Graph graph;
  /// For clustering: the delays, plus the time for a typical message at each link's bandwidth.
  Graph weighed;
  std::vector<bool> servers;
  std::vector<bool> may_coordinate;
  /// Devices that are this close are on one LAN.
  double lan = 0;
  /// A route is taken only if it is this much quicker than the direct link, as a share and in all.
  double route_share = 1;
  double route_gain = 0;
};

/// A device that has neither measured anything nor said where it is has no place in it yet.
Survey survey_of(std::span<const Site> all);
/// For a table of delays, in which every device can forward and coordinate.
Survey survey_of(const Graph& graph);

enum class Tenure {
  kept,      ///< A coordinator stays for as long as it can serve.
  reviewed,  ///< It is replaced if another is clearly nearer to the root.
};

client::Topology lay_out(const Survey& survey, const client::Topology& before = {},
                         Tenure tenure = Tenure::kept);

/// By the haversine formula.
double kilometres_between(const client::Location& one, const client::Location& other);
/// Folds a new measurement of a link into what is known of it.
client::Proximity smoothed(const client::Proximity& known, const client::Proximity& measured);

}  // namespace skep::coordinator
