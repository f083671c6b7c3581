#include "node/beacon.hpp"

namespace skep::node {
namespace {

constexpr wire::Duration kAnnounceInterval = std::chrono::seconds(3);
/// A device is listed as online for this long after its last word.
constexpr wire::Duration kPresenceLifetime = std::chrono::seconds(10);

}  // namespace

void Beacon::announce() {
  client::Presence presence = events_.describe();
  presence.instance = grid_.root().welcome().session;
  wire::Put put = client::put_keyed(client::kPresenceSpace, presence.name, presence);
  put.ttl = kPresenceLifetime;
  put.fleeting = true;
  wire::Batch batch{.changes = {std::move(put)}};
  if (version_)
    batch.guards.emplace_back(wire::HasVersion{client::kPresenceSpace, presence.name, *version_});
  if (!std::exchange(profiled_, true)) {
    grid_.root().commit(
        {.changes = {client::put_keyed(client::kProfilesSpace, presence.name, presence)}});
  }
  request_ = grid_.root().ask(std::move(batch), [this](wire::Expected<wire::Applied> applied) {
    if (applied.failed_with(wire::Code::conflict)) return look_at_rival();
    if (!applied) return;
    version_ = applied->version;
    events_.heard();
  });
  timer_.start(kAnnounceInterval, [this] { announce(); });
}

void Beacon::look_at_rival() {
  request_ = grid_.root().ask(
      client::read_key(client::kPresenceSpace, grid_.name()),
      [this](wire::Expected<wire::Page> page) {
        if (!page) return;
        const wire::SessionId own = grid_.root().welcome().session;
        // A server numbers sessions in order, so the lower one began first.
        for (const client::Presence& rival : client::bodies_of<client::Presence>(page->entries)) {
          if (rival.instance < own) {
            outranked_ = true;
            fall_silent();
            return events_.cloned();
          }
          if (rival.instance > own && !std::exchange(told_of_clone_, true)) {
            wire::log_warning(
                "a copy of this device's home has started elsewhere; that one is told to stop");
          }
        }
        version_ = page->entries.empty() ? wire::TupleId::none : page->entries.front().id;
        announce();
      });
}

void Beacon::sign_off(wire::Done<wire::Applied> done) {
  fall_silent();
  wire::Batch batch;
  if (!outranked_) batch.changes.emplace_back(wire::Remove{client::kPresenceSpace, grid_.name()});
  grid_.root().commit(std::move(batch), std::move(done));
}

void Beacon::fall_silent() {
  timer_.stop();
  request_ = nullptr;
}

}  // namespace skep::node
