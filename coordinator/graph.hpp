#pragma once

#include <limits>
#include <string>
#include <vector>

namespace skep::coordinator {

inline constexpr double kNoLink = std::numeric_limits<double>::infinity();

/// By where from, and then where to.
using Matrix = std::vector<std::vector<double>>;

/// A grid as a directed graph, with delays on its links and processing costs on its devices.
struct Graph {
  std::vector<std::string> names;
  Matrix delays;
  /// What passing through each device adds. `kNoLink` if nothing passes through it.
  std::vector<double> transit;

  /// These devices, with no links between them.
  static Graph of(std::vector<std::string> names, double transit);
};

/// The shortest paths from one device.
struct Paths {
  std::size_t from = 0;
  std::vector<double> delays;
  std::vector<std::size_t> previous;

  /// The devices in between, in order.
  [[nodiscard]] std::vector<std::size_t> via(std::size_t to) const;
};

/// By Dijkstra's method.
Paths shortest_paths(const Graph& graph, std::size_t from);
Matrix shortest_delays(const Graph& graph);

}  // namespace skep::coordinator
