#include "node/device.hpp"

#include <fmt/core.h>

namespace skep::node {
namespace {

using namespace std::chrono_literals;
using client::Role;

constexpr wire::Duration kAnnounceInterval = 3s;
/// A device is listed as online for this long after its last word.
constexpr wire::Duration kPresenceLifetime = 10s;
constexpr wire::Duration kLongestStop = 4s;

}  // namespace

Device::Device(wire::Loop& loop, Parts parts, Profile profile, Events events)
    : runner_(parts.runner),
      logbook_(parts.logbook),
      profile_(std::move(profile)),
      events_(std::move(events)),
      grid_(loop, with_events(std::move(parts.grid))),
      blobs_(grid_, parts.cache, profile_.cache, parts.local),
      policy_(worker::make_plain_policy()),
      timer_(loop) {}

client::Grid::Options Device::with_events(client::Grid::Options options) {
  options.events = {.link = [this](std::string_view why) { on_link(why); },
                    .ended = events_.refused};
  return options;
}

void Device::on_link(std::string_view why) {
  if (!why.empty()) {
    return wire::log_info(fmt::format("cannot reach the root at {} ({}); trying again",
                                      grid_.root().addresses().front(), why));
  }
  if (stopping_) return;
  announce();
  if (std::exchange(started_, true)) return wire::log_info("connected again");
  take_up_roles();
}

void Device::take_up_roles() {
  const auto has = [&](Role role) { return std::ranges::count(profile_.roles, role) > 0; };
  if (has(Role::executer)) {
    executer_ = std::make_unique<worker::Executer>(
        worker::Attempt::Services{grid_, blobs_, runner_}, *policy_, logbook_,
        worker::Executer::Settings{profile_.abilities, profile_.lease});
    executer_->serve(grid_.root_id());
  }
  if (has(Role::composer)) {
    composer_ = std::make_unique<composer::Composer>(
        grid_, blobs_, runner_, composer::Composer::Settings{profile_.lease, profile_.checks});
    composer_->serve(grid_.root_id());
  }
}

void Device::announce() {
  const client::Presence presence{.name = grid_.name(),
                                  .release = std::string(wire::release()),
                                  .roles = profile_.roles,
                                  .abilities = profile_.abilities,
                                  .server = blobs_.local_server(),
                                  .busy = executer_ ? executer_->busy() : 0};
  if (!started_)
    grid_.root().commit(
        {.changes = {client::put_keyed(client::kProfilesSpace, presence.name, presence)}});
  wire::Put put = client::put_keyed(client::kPresenceSpace, presence.name, presence);
  put.ttl = kPresenceLifetime;
  put.fleeting = true;
  announcement_ = grid_.root().ask(wire::Batch{.changes = {std::move(put)}},
                                   [this](const wire::Expected<wire::Applied>& applied) {
                                     if (applied && events_.ready)
                                       std::exchange(events_.ready, nullptr)();
                                   });
  timer_.start(kAnnounceInterval, [this] { announce(); });
}

void Device::stop(std::function<void()> done) {
  if (std::exchange(stopping_, true)) return;
  stopped_ = std::move(done);
  const auto finish = lifetime_.bind([this](auto&&... /*outcome*/) {
    timer_.stop();
    if (stopped_) std::exchange(stopped_, nullptr)();
  });
  timer_.start(grid_.root().connected() ? kLongestStop : wire::Duration::zero(), finish);
  composer_.reset();
  // Replies come in order, so once this is answered, all that was handed back is safe.
  const auto sign_off = lifetime_.bind([this, finish] {
    grid_.root().commit({.changes = {wire::Remove{client::kPresenceSpace, grid_.name()}}}, finish);
  });
  executer_ ? executer_->stop(sign_off) : std::function<void()>(sign_off)();
}

}  // namespace skep::node
