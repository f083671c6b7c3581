#include "coordinator/graph.hpp"

#include <queue>

namespace skep::coordinator {

Graph Graph::of(std::vector<std::string> names, double transit) {
  const std::size_t count = names.size();
  Graph graph{std::move(names), Matrix(count, std::vector(count, kNoLink)),
              std::vector(count, transit)};
  for (std::size_t device = 0; device < count; ++device) graph.delays[device][device] = 0;
  return graph;
}

std::vector<std::size_t> Paths::via(std::size_t to) const {
  std::vector<std::size_t> hops;
  for (std::size_t hop = previous[to]; hop != from; hop = previous[hop])
    hops.insert(hops.begin(), hop);
  return hops;
}

Paths shortest_paths(const Graph& graph, std::size_t from) {
  const std::size_t count = graph.names.size();
  Paths paths{from, std::vector(count, kNoLink), std::vector(count, from)};
  using Reached = std::pair<double, std::size_t>;
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> frontier;
  for (frontier.emplace(paths.delays[from] = 0, from); !frontier.empty();) {
    const auto [delay, here] = frontier.top();
    frontier.pop();
    const double onward = delay + (here == from ? 0 : graph.transit[here]);
    if (delay > paths.delays[here] || onward == kNoLink) continue;
    for (std::size_t next = 0; next < count; ++next) {
      if (onward + graph.delays[here][next] >= paths.delays[next]) continue;
      paths.previous[next] = here;
      frontier.emplace(paths.delays[next] = onward + graph.delays[here][next], next);
    }
  }
  return paths;
}

Matrix shortest_delays(const Graph& graph) {
  Matrix delays;
  for (std::size_t from = 0; from < graph.names.size(); ++from)
    delays.push_back(shortest_paths(graph, from).delays);
  return delays;
}

}  // namespace skep::coordinator
