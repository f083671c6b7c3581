#include "coordinator/relay.hpp"

#include "client/placement.hpp"

namespace skep::coordinator {
namespace {

constexpr wire::Duration kCensusInterval = std::chrono::seconds(2);
const std::string kRelayingKey = "relaying";

}  // namespace

Relay::Relay(client::Grid& grid, client::Blobs& blobs, wire::Duration lease,
             client::Cluster cluster, std::function<void()> no_room)
    : grid_(grid),
      blobs_(blobs),
      lease_(lease),
      no_room_(std::move(no_room)),
      next_census_(grid.loop()) {
  wire::Put open =
      client::put_keyed(client::kRelayedSpace, kRelayingKey, client::Relaying{cluster.appointment});
  open.fleeting = true;
  grid_.at(blobs_.local_server().value()).commit({.changes = {std::move(open)}});
  update(std::move(cluster));
}

Relay::~Relay() {
  // First, so that the members take their running tasks upstream instead of dropping them.
  grid_.at(blobs_.local_server().value())
      .commit({.changes = {wire::Remove{client::kRelayedSpace, kRelayingKey}}});
}

void Relay::update(client::Cluster cluster) {
  cluster_ = std::move(cluster);
  std::erase_if(upstreams_, [servers = grid_.servers()](const auto& upstream) {
    return std::ranges::count(servers, upstream.first) == 0;
  });
  for (const wire::ServerId server : grid_.servers()) {
    if (cluster_.has(grid_.name_of(server))) {
      upstreams_.erase(server);
    } else if (!upstreams_.contains(server)) {
      upstreams_[server].mirror = client::mirror(
          grid_.at(server), client::kPatchesSpace, [this, server](const client::Entries& entries) {
            auto& patches = upstreams_[server].patches;
            patches.clear();
            for (const wire::Entry& entry : entries) {
              if (auto patch = client::body_of<client::Patch>(entry.tuple))
                patches.emplace_back(std::move(*patch), grid_.loop().now() - entry.age);
            }
            if (!patches.empty() && !next_census_.running()) look_at_members();
            revise();
          });
    }
  }
  look_at_members();
}

void Relay::look_at_members() {
  next_census_.start(kCensusInterval, [this] {
    if (!runs_.empty()) look_at_members();
  });
  census_ = client::list_all(grid_.root(), client::read_now(client::kPresenceSpace),
                             [this](wire::Expected<client::Entries> online) {
                               if (!online) return;
                               members_ = client::bodies_of<client::Presence>(*online);
                               std::erase_if(members_, [this](const client::Presence& device) {
                                 return !cluster_.has(device.name);
                               });
                               revise();
                             });
}

void Relay::revise() {
  std::multimap<wire::Instant, const client::Patch*> by_age;
  for (const auto& [server, upstream] : upstreams_) {
    for (const auto& [patch, opened] : upstream.patches) {
      if (patch.next_stage > 1 && !patch.reserved) by_age.emplace(opened, &patch);
    }
  }
  const std::set<std::string> waiting = client::runs_waiting_for_memory(by_age);
  auto before = std::exchange(runs_, {});
  for (const auto& [opened, patch] : by_age) {
    const std::string key = patch->run.key();
    std::unique_ptr<RelayedRun>& run = runs_[key] = std::move(before[key]);
    if (!run) run = std::make_unique<RelayedRun>(grid_, blobs_, lease_, *patch, members_, no_room_);
    run->update(*patch, members_, !waiting.contains(key));
  }
}

}  // namespace skep::coordinator
