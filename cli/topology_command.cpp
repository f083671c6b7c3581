// topology.

#include <fmt/format.h>

#include <cmath>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "coordinator/survey.hpp"
#include "formats/delay_table.hpp"
#include "formats/grid_map.hpp"
#include "wire/file.hpp"
#include "wire/text.hpp"

namespace skep::cli {
namespace {

using coordinator::kNoLink;

struct Layout {
  coordinator::Survey survey;
  client::Topology topology;
  /// Of the delays. A table's is not known.
  std::string unit;
  coordinator::Matrix delays = coordinator::shortest_delays(survey.graph);

  [[nodiscard]] const std::vector<std::string>& names() const { return survey.graph.names; }

  [[nodiscard]] std::string delay(const std::string& from, const std::string& to) const {
    const auto place = [&](const std::string& name) {
      return static_cast<std::size_t>(std::ranges::find(names(), name) - names().begin());
    };
    const bool known = std::max(place(from), place(to)) < names().size() &&
                       delays[place(from)][place(to)] < kNoLink;
    return known ? fmt::format("{:g}", std::round(delays[place(from)][place(to)] * 100) / 100)
                 : "-";
  }
};

Layout layout_of_table(const std::string& path) {
  const formats::DelayTable table = formats::read_delay_table(path, scratch_folder());
  auto graph = coordinator::Graph::of(table.names, 0);
  for (std::size_t from = 0; from < table.names.size(); ++from) {
    for (std::size_t to = 0; to < table.names.size(); ++to) {
      if (from != to) graph.delays[from][to] = table.delays[from][to].value_or(kNoLink);
    }
  }
  const coordinator::Survey survey = coordinator::survey_of(graph);
  return {survey, coordinator::lay_out(survey)};
}

Layout layout_of_grid(const client::Client& client) {
  std::vector<coordinator::Site> sites;
  for (const client::Device& device : client.devices()) {
    if (device.root || (device.online && !device.guest && !device.pilot))
      sites.push_back({device.name, device.server, device.whereabouts});
  }
  const coordinator::Survey survey = coordinator::survey_of(sites);
  const client::Topology published = client.topology();
  return {survey, published.clusters.empty() ? coordinator::lay_out(survey) : published, " ms"};
}

wire::Value layout_json(const Layout& layout) {
  wire::Map delays;
  for (std::size_t from = 0; from < layout.names().size(); ++from) {
    wire::Map row;
    for (std::size_t to = 0; to < layout.names().size(); ++to) {
      if (layout.delays[from][to] < kNoLink)
        row.emplace_back(layout.names()[to], std::round(layout.delays[from][to] * 1e9) / 1e9);
    }
    delays.emplace_back(layout.names()[from], std::move(row));
  }
  wire::List clusters;
  for (const client::Cluster& cluster : layout.topology.clusters) {
    clusters.emplace_back(wire::Map{
        {"members", wire::to_value(cluster.members)},
        {"coordinator", wire::to_value(cluster.coordinator)},
        {"alternates", wire::to_value(cluster.alternates)},
        {"appointment", cluster.coordinator ? wire::Value(cluster.appointment) : wire::Value()}});
  }
  return wire::Map{{"root", layout.names().front()},
                   {"clusters", clusters},
                   {"delays", delays},
                   {"routes", wire::to_value(layout.topology.routes)}};
}

std::string layout_tables(const Layout& layout) {
  using Rows = std::vector<std::vector<std::string>>;
  Rows clusters{{"CLUSTER", "COORDINATOR", "ALTERNATES", "MEMBERS"}};
  for (const client::Cluster& cluster : layout.topology.clusters) {
    clusters.push_back(
        {std::to_string(clusters.size()),
         cluster.coordinator.value_or(clusters.size() == 1 ? "(the root)" : "-"),
         cluster.alternates.empty() ? "-" : fmt::format("{}", fmt::join(cluster.alternates, ", ")),
         fmt::format("{}", fmt::join(cluster.members, ", "))});
  }
  Rows delays{{layout.unit.empty() ? "SHORTEST DELAY" : "ROUND TRIP (ms)"}};
  for (const std::string& from : layout.names()) {
    delays.push_back({from});
    for (std::size_t to = 0; to < layout.names().size(); ++to) {
      if (!layout.survey.servers[to]) continue;
      if (delays.size() == 2) delays.front().push_back(layout.names()[to]);
      delays.back().push_back(layout.delay(from, layout.names()[to]));
    }
  }
  Rows routes{{"FROM", "TO", "VIA", "DELAY"}};
  for (const client::Route& route : layout.topology.routes) {
    routes.push_back({route.from, route.to, fmt::format("{}", fmt::join(route.via, ", ")),
                      layout.delay(route.from, route.to)});
  }
  return format_table(clusters) + "\n" + format_table(delays) +
         (routes.size() > 1 ? "\n" + format_table(routes) : "");
}

std::string layout_picture(const Layout& layout) {
  const std::string& root = layout.names().front();
  formats::GridMap map{fmt::format("{} in {}", wire::plural(std::ssize(layout.names()), "device"),
                                   wire::plural(std::ssize(layout.topology.clusters), "cluster"))};
  for (const client::Cluster& cluster : layout.topology.clusters) {
    auto& drawn =
        map.clusters.emplace_back(formats::GridMap::Cluster{cluster.name,
                                                            cluster.name == root  ? "root"
                                                            : cluster.coordinator ? "coordinator"
                                                                                  : "",
                                                            cluster.members});
    std::erase(drawn.others, cluster.name);
    if (const std::string delay = layout.delay(cluster.name, root);
        cluster.name != root && delay != "-")
      drawn.delay = delay + layout.unit;
  }
  for (const client::Route& route : layout.topology.routes) {
    auto& hops = map.routes.emplace_back(route.via);
    hops.insert(hops.begin(), route.from);
    hops.push_back(route.to);
  }
  return formats::grid_map_svg(map);
}

struct TopologyCommand {
  std::string matrix;
  std::string plot;
  bool json = false;
  Connector connector;

  void declare(const Command& command) {
    command.option(
        "--matrix", "FILE",
        "Instead of the grid: a table of delays, with the root first. An empty cell is no link",
        matrix);
    command.flag("--json", "Print JSON", json);
    command.option("--plot", "FILE.svg", "Draw a picture too", plot);
    connector.declare(command);
  }

  Exit run() {
    std::optional<wire::PendingFile> picture;
    if (!plot.empty()) picture.emplace(plot);
    const Layout layout =
        matrix.empty() ? layout_of_grid(connector.connect()) : layout_of_table(matrix);
    if (picture) {
      picture->file().write(layout_picture(layout));
      picture->publish();
    }
    json ? print_json(layout_json(layout)) : print_out(layout_tables(layout));
    return Exit::success;
  }
};

}  // namespace

void add_topology_command(const Command& program) {
  add_command<TopologyCommand>(
      program, "topology", "Show the clusters, coordinators, delays and routes",
      "skep topology --plot grid.svg\nskep topology --matrix delays.tsv --json");
}

}  // namespace skep::cli
