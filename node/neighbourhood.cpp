#include "node/neighbourhood.hpp"

#include <fmt/format.h>

namespace skep::node {
namespace {

/// A server with less free disk than this offers to coordinate nothing.
constexpr std::int64_t kLeastRoomToCoordinate = 256 << 20;
constexpr wire::Duration kRestAfterNoRoom = std::chrono::minutes(30);

}  // namespace

Neighbourhood::Neighbourhood(client::Grid& grid, client::Blobs& blobs, wire::Duration lease,
                             Settings settings, std::function<void()> changed)
    : grid_(grid),
      blobs_(blobs),
      lease_(lease),
      settings_(std::move(settings)),
      changed_(std::move(changed)),
      prober_(grid, blobs.local_server(), changed_),
      resting_(grid.loop()) {
  if (blobs.local_server() == grid.root_id()) surveyor_.emplace(grid, settings_.surveying);
  mirror_ =
      client::mirror(grid.root(), client::kTopologySpace, [this](const client::Entries& entries) {
        for (const client::Topology& topology : client::bodies_of<client::Topology>(entries))
          topology_ = topology;
        adopt();
      });
}

void Neighbourhood::servers_changed() {
  prober_.review();
  adopt();
}

void Neighbourhood::adopt() {
  std::vector<client::Route> routes = topology_.routes;
  std::erase_if(routes, [this](const client::Route& route) { return route.from != grid_.name(); });
  grid_.set_routes(routes);

  const client::Cluster* cluster = topology_.cluster_of(grid_.name());
  const bool appointed = cluster != nullptr && cluster->coordinator == grid_.name() &&
                         settings_.may_coordinate && !resting_.running() && blobs_.local_server();
  if (relay_ && (!appointed || relay_->appointment() != cluster->appointment)) {
    wire::log_info(fmt::format("appointment {} as coordinator has ended", relay_->appointment()));
    relay_.reset();
  }
  if (relay_) {
    relay_->update(*cluster);
  } else if (appointed) {
    wire::log_info(fmt::format("coordinating {}, under appointment {}",
                               fmt::join(cluster->members, ", "), cluster->appointment));
    relay_.emplace(grid_, blobs_, lease_, *cluster,
                   [this] { grid_.loop().post(lifetime_.bind([this] { rest(); })); });
  }
  changed_();
}

void Neighbourhood::rest() {
  resting_.start(kRestAfterNoRoom, [this] { adopt(); });
  adopt();
}

void Neighbourhood::resign() {
  settings_.may_coordinate = false;
  relay_.reset();
}

void Neighbourhood::describe(client::Presence& presence, bool willing) const {
  presence.whereabouts = {prober_.links(), settings_.location, grid_.root().welcome().address,
                          settings_.may_coordinate && willing && !resting_.running() &&
                              blobs_.local_room() >= kLeastRoomToCoordinate};
  if (const client::Cluster* cluster = topology_.cluster_of(grid_.name()))
    presence.cluster = cluster->name;
  if (relay_) presence.roles.push_back(client::Role::coordinator);
}

worker::Executer::Locality Neighbourhood::locality() const {
  const client::Cluster* cluster = topology_.cluster_of(grid_.name());
  if (cluster == nullptr) return {};
  worker::Executer::Locality locality{cluster->name,
                                      {},
                                      grid_.server_named(cluster->coordinator.value_or("")),
                                      cluster->appointment};
  for (const std::string& member : cluster->members) {
    if (const auto server = grid_.server_named(member)) locality.near.insert(*server);
  }
  return locality;
}

}  // namespace skep::node
