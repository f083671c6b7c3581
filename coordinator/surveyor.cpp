#include "coordinator/surveyor.hpp"

#include <fmt/format.h>

#include "client/listing.hpp"

namespace skep::coordinator {
namespace {

using namespace std::chrono_literals;

/// Presences change all the time, and mostly not in what matters here, so they are read at
/// intervals.
constexpr wire::Duration kLookInterval = 1s;
constexpr wire::Duration kTenureInterval = 1h;
/// After a restart the devices need this long to come back, and nobody is deposed meanwhile.
constexpr wire::Duration kRestartGrace = 8s;

}  // namespace

Surveyor::Surveyor(client::Grid& grid, Settings settings)
    : grid_(grid),
      settings_(std::move(settings)),
      next_review_(grid.loop().now() + kTenureInterval),
      timer_(grid.loop()) {
  request_ = grid_.root().ask(
      client::read_key(client::kTopologySpace, client::kTopologyKey),
      [this](wire::Expected<wire::Page> page) {
        if (!page) return;
        for (const client::Topology& stored : client::bodies_of<client::Topology>(page->entries))
          topology_ = stored;
        timer_.start(topology_.clusters.size() > 1 ? kRestartGrace : kLookInterval,
                     [this] { look(); });
      });
}

void Surveyor::look() {
  timer_.start(kLookInterval, [this] { look(); });
  // With one server there is nothing to appoint or to route through.
  if (grid_.servers().size() < 2) return review({});
  request_ = client::list_all(grid_.root(), client::read_now(client::kPresenceSpace),
                              [this](wire::Expected<client::Entries> online) {
                                if (online) review(*online);
                              });
}

void Surveyor::review(const client::Entries& online) {
  std::vector<Site> sites;
  for (client::Presence& device : client::bodies_of<client::Presence>(online)) {
    // The word of a guest or a pilot must move nobody else.
    if (device.guest || device.pilot) continue;
    client::Whereabouts& whereabouts = device.whereabouts;
    if (!whereabouts.location && settings_.atlas)
      whereabouts.location = settings_.atlas(whereabouts.address);
    whereabouts.may_coordinate = whereabouts.may_coordinate && settings_.appoints;
    sites.push_back({device.name, device.server.has_value(), std::move(whereabouts)});
  }
  std::ranges::sort(sites, {}, [this](const Site& site) {
    return std::pair(site.name != grid_.name(), std::string_view(site.name));
  });
  const bool due = grid_.loop().now() >= next_review_;
  if ((sites == sites_ && !due) || (!sites.empty() && sites.front().name != grid_.name())) return;
  if (due) next_review_ = grid_.loop().now() + kTenureInterval;
  sites_ = std::move(sites);

  const client::Topology before = std::exchange(
      topology_, lay_out(survey_of(sites_), topology_, due ? Tenure::reviewed : Tenure::kept));
  if (topology_ == before) return;
  for (const client::Cluster& cluster : topology_.clusters) {
    if (cluster.appointment > before.appointments)
      wire::log_info(fmt::format("appointed {} to coordinate {}", cluster.name,
                                 fmt::join(cluster.members, ", ")));
  }
  grid_.root().commit(
      {.changes = {client::put_keyed(client::kTopologySpace, client::kTopologyKey, topology_)},
       .urgent = true});
}

}  // namespace skep::coordinator
