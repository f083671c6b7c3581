#include "composer/composer.hpp"

#include <fmt/core.h>

namespace skep::composer {
namespace {

/// Further jobs stay queued, or go to another composer.
constexpr std::size_t kMostJobs = 256;
constexpr wire::Duration kStandbyDelay = std::chrono::seconds(1);

}  // namespace

Composer::Composer(client::Grid& grid, client::Blobs& blobs, jobs::Runner& runner,
                   const Settings& settings)
    : grid_(grid), settings_(settings), calls_(grid.loop(), blobs, runner), reputations_(grid) {}

Composer::~Composer() {
  claims_.clear();
  while (!held_.empty()) let_go(held_.begin()->first, wire::Release{held_.begin()->second.claim});
}

void Composer::serve(wire::ServerId server) {
  if (!claims_.contains(server)) wait_for_ticket(server);
}

void Composer::wait_for_ticket(wire::ServerId server) {
  claims_[server] = nullptr;
  if (held_.size() >= kMostJobs) return;
  if (!settings_.standby) return claim(server, std::nullopt);
  claims_[server] = grid_.at(server).ask(
      wire::Read{.space = client::kTicketsSpace},
      [this, server](const wire::Expected<wire::Page>& page) {
        if (!page) return;
        const auto pause = std::make_shared<wire::Timer>(grid_.loop());
        pause->start(kStandbyDelay, [this, server] { claim(server, wire::Duration::zero()); });
        claims_[server] = pause;
      });
}

void Composer::claim(wire::ServerId server, wire::Timeout timeout) {
  const wire::Claim request{
      .spaces = {client::kTicketsSpace}, .lease = settings_.lease, .timeout = timeout};
  claims_[server] =
      grid_.at(server).ask(request, [this, server](wire::Expected<wire::Granted> granted) {
        if (!granted) return;  // The session is over.
        if (!granted->entries.empty()) start(server, *granted);
        wait_for_ticket(server);
      });
}

void Composer::start(wire::ServerId server, const wire::Granted& granted) {
  const auto tickets = client::bodies_of<client::Ticket>(granted.entries);
  if (tickets.empty()) return grid_.at(server).commit({.changes = {wire::Complete{granted.claim}}});
  const client::Run& run = tickets.front().run;
  wire::log_debug(fmt::format("composing job {}", run.job));

  const auto ended = [this, key = run.key(), claim = granted.claim](Composition::Ending ending) {
    let_go(key, ending == Composition::Ending::cleared ? wire::Change(wire::Complete{claim})
                                                       : wire::Change(wire::Release{claim}));
  };
  held_[run.key()] = {
      .server = server,
      .claim = granted.claim,
      .lease = grid_.leases(server).keep(granted.claim, settings_.lease,
                                         [this, key = run.key()] { let_go(key, std::nullopt); }),
      .composition = std::make_unique<Composition>(
          Composition::Services{grid_, calls_, reputations_, settings_.checks}, run, ended)};
}

void Composer::let_go(const std::string& key, std::optional<wire::Change> change) {
  const auto held = held_.extract(key);
  if (change) grid_.at(held.mapped().server).commit({.changes = {std::move(*change)}});
  for (const auto& [server, waiting] : claims_) {
    if (!waiting) wait_for_ticket(server);
  }
}

}  // namespace skep::composer
