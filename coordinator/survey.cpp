#include "coordinator/survey.hpp"

#include <cmath>
#include <numbers>

#include "coordinator/clusters.hpp"

namespace skep::coordinator {
namespace {

constexpr double kEarthRadius = 6373;
/// A guess at a round trip: light in fibre, with the usual detours.
constexpr double kMillisecondsPerKilometre = 0.015;
constexpr double kLeastGuess = 1;
constexpr double kForwardingCost = 1;
constexpr double kTypicalMessageBytes = 8 << 10;
/// Live figures have noise and Wi-Fi in them. A table's are taken as they stand.
constexpr double kLiveLan = 12;
constexpr double kTableLan = 2;
constexpr double kLiveRouteShare = 0.75;
constexpr double kLiveRouteGain = 5;
/// At a review, another server has to be this much nearer to replace a coordinator.
constexpr double kClearlyNearer = 0.8;

/// Nothing if there is neither a measurement nor a guess.
std::optional<client::Proximity> link_between(const Site& device, const Site& server) {
  const client::Whereabouts& own = device.whereabouts;
  if (const auto measured = own.links.find(server.name); measured != own.links.end())
    return measured->second;
  if (!own.location || !server.whereabouts.location) return std::nullopt;
  return client::Proximity{
      (kLeastGuess + kMillisecondsPerKilometre *
                         kilometres_between(*own.location, *server.whereabouts.location)) /
      1000};
}

/// `candidates` are the cluster's servers that may coordinate, with their delays to the root.
void appoint(client::Cluster& cluster, const std::multimap<double, std::string>& candidates,
             const client::Topology& before, Tenure tenure, std::int64_t& appointments) {
  if (candidates.empty()) return;
  // The order of the last topology holds for those that are still there, so that noise changes
  // nothing.
  std::vector<std::string> line;
  const auto enter = [&](const std::string& name) {
    const bool stands = std::ranges::any_of(
        candidates, [&](const auto& candidate) { return candidate.second == name; });
    if (stands && std::ranges::count(line, name) == 0) line.push_back(name);
  };
  for (const auto& [delay, name] : candidates) {
    const client::Cluster* old = before.cluster_of(name);
    const bool outdone =
        tenure == Tenure::reviewed && candidates.begin()->first < kClearlyNearer * delay;
    if (old != nullptr && old->coordinator == name && !outdone && line.empty()) {
      enter(name);
      cluster.appointment = old->appointment;
    }
  }
  for (const client::Cluster& old :
       tenure == Tenure::kept ? before.clusters : std::vector<client::Cluster>())
    std::ranges::for_each(old.alternates, enter);
  for (const auto& [delay, name] : candidates) enter(name);
  cluster.coordinator = cluster.name = line.front();
  cluster.alternates.assign(line.begin() + 1, line.end());
  if (cluster.appointment == 0) cluster.appointment = ++appointments;
}

std::vector<client::Route> routes_in(const Survey& survey, const client::Topology& before) {
  const Graph& graph = survey.graph;
  std::vector<client::Route> routes;
  for (std::size_t from = 0; from < graph.names.size(); ++from) {
    const Paths paths = shortest_paths(graph, from);
    for (std::size_t to = 0; to < graph.names.size(); ++to) {
      client::Route route{graph.names[from], graph.names[to]};
      for (const std::size_t hop : paths.via(to)) route.via.push_back(graph.names[hop]);
      // One that is in use stays for as long as it is the shortest at all.
      const bool worthwhile =
          paths.delays[to] + survey.route_gain <= survey.route_share * graph.delays[from][to] ||
          std::ranges::count(before.routes, route) > 0;
      if (survey.servers[to] && !route.via.empty() && worthwhile)
        routes.push_back(std::move(route));
    }
  }
  return routes;
}

}  // namespace

double kilometres_between(const client::Location& one, const client::Location& other) {
  constexpr double kRadians = std::numbers::pi / 180;
  const auto haversine = [](double degrees) {
    return std::pow(std::sin(degrees * kRadians / 2), 2);
  };
  const double sum = haversine(other.latitude - one.latitude) +
                     std::cos(one.latitude * kRadians) * std::cos(other.latitude * kRadians) *
                         haversine(other.longitude - one.longitude);
  return 2 * kEarthRadius * std::asin(std::sqrt(std::clamp(sum, 0.0, 1.0)));
}

client::Proximity smoothed(const client::Proximity& known, const client::Proximity& measured) {
  if (!known.round_trip || !measured.round_trip) return measured;
  // Load only ever makes a link look worse, so good news is believed at once and bad news in steps.
  const double slower =
      std::min((*known.round_trip + *measured.round_trip) / 2, 2 * *known.round_trip + 0.002);
  return {std::min(*measured.round_trip, slower),
          measured.bandwidth > 0 ? std::max(measured.bandwidth, known.bandwidth * 0.7)
                                 : known.bandwidth};
}

Survey survey_of(std::span<const Site> all) {
  std::vector<const Site*> sites;
  std::vector<std::string> names;
  for (const Site& site : all) {
    const auto is_linked = [&](const Site& server) {
      return server.server && &server != &site &&
             link_between(site, server).value_or(client::Proximity()).round_trip;
    };
    if (!sites.empty() && std::ranges::none_of(all, is_linked)) continue;
    sites.push_back(&site);
    names.push_back(site.name);
  }
  Survey survey{Graph::of(names, kNoLink),
                Graph::of(names, kNoLink),
                {},
                {},
                kLiveLan,
                kLiveRouteShare,
                kLiveRouteGain};
  for (std::size_t from = 0; from < sites.size(); ++from) {
    survey.servers.push_back(sites[from]->server);
    survey.may_coordinate.push_back(sites[from]->server && sites[from]->whereabouts.may_coordinate);
    if (sites[from]->server) {
      survey.graph.transit[from] = kForwardingCost;
      survey.weighed.transit[from] = 0;
    }
    for (std::size_t to = 0; to < sites.size(); ++to) {
      const auto link =
          sites[to]->server && to != from ? link_between(*sites[from], *sites[to]) : std::nullopt;
      if (!link || !link->round_trip || !(*link->round_trip >= 0)) continue;
      const double delay = survey.graph.delays[from][to] = *link->round_trip * 1000;
      const double weight =
          delay + (link->bandwidth > 0 ? 1000 * kTypicalMessageBytes / link->bandwidth : 0);
      // Nobody dials a worker, but its link carries traffic both ways. So does that of a server
      // behind NAT.
      if (!sites[from]->server) survey.graph.delays[to][from] = delay;
      survey.weighed.delays[from][to] = survey.weighed.delays[to][from] =
          std::min(weight, survey.weighed.delays[to][from]);
    }
  }
  return survey;
}

Survey survey_of(const Graph& graph) {
  const std::vector all(graph.names.size(), true);
  return {graph, graph, all, all, kTableLan};
}

client::Topology lay_out(const Survey& survey, const client::Topology& before, Tenure tenure) {
  const std::vector<std::string>& names = survey.graph.names;
  const Matrix delays = shortest_delays(survey.graph);
  client::Topology topology{.routes = routes_in(survey, before),
                            .appointments = before.appointments};
  for (const std::vector<std::size_t>& members :
       find_clusters(shortest_delays(survey.weighed), survey.lan)) {
    client::Cluster& cluster =
        topology.clusters.emplace_back(client::Cluster{names[members.front()]});
    std::multimap<double, std::string> candidates;
    for (const std::size_t member : members) {
      cluster.members.push_back(names[member]);
      if (survey.may_coordinate[member] && delays[member][0] < kNoLink)
        candidates.emplace(delays[member][0], names[member]);
    }
    if (members.front() != 0 && members.size() > 1)
      appoint(cluster, candidates, before, tenure, topology.appointments);
  }
  return topology;
}

}  // namespace skep::coordinator
