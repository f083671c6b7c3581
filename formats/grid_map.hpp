#pragma once

#include <optional>
#include <string>
#include <vector>

namespace skep::formats {

/// Clusters of devices, and the ways between them.
struct GridMap {
  struct Cluster {
    /// The root, or the coordinator if there is one, or else any member.
    std::string hub;
    /// Under the hub's name.
    std::string role;
    std::vector<std::string> others;
    /// From the hub to the first cluster's hub.
    std::optional<std::string> delay;
  };
  /// A way through other devices, from its start to its end.
  using Route = std::vector<std::string>;

  std::string title;
  std::vector<Cluster> clusters;
  std::vector<Route> routes;
};

/// A self-contained SVG picture. Any text is safe to pass.
std::string grid_map_svg(const GridMap& map);

}  // namespace skep::formats
