#include "composer/composer.hpp"

#include <fmt/core.h>

namespace skep::composer {
namespace {

/// Further jobs stay queued, or go to another composer.
constexpr std::size_t kMostJobs = 256;
/// At that limit, this many jobs that wait for a device make way for others at each interval.
constexpr std::size_t kMakingWay = 64;
constexpr wire::Duration kMakingWayInterval = std::chrono::seconds(2);
constexpr wire::Duration kShunWhenUnable = std::chrono::minutes(1);
constexpr wire::Duration kStandbyDelay = std::chrono::seconds(1);

/// It ends the claim on the run's old ticket, and `composer` passes it over for a time.
wire::Put put_ticket_away_from(const std::string& composer, wire::Duration time,
                               const client::Ticket& ticket) {
  wire::Put put = client::put_keyed(client::kTicketsSpace, ticket.run.key(), ticket);
  put.shun = {composer};
  put.shun_for = time;
  return put;
}

}  // namespace

Composer::Composer(client::Grid& grid, client::Blobs& blobs, jobs::Runner& runner,
                   const Settings& settings)
    : grid_(grid),
      settings_(settings),
      calls_(grid.loop(), blobs, runner,
             [this](wire::Duration waited, wire::Duration ran) { time_call(waited, ran); }),
      reputations_(grid),
      review_(grid.loop()),
      making_way_(grid.loop()) {}

Composer::~Composer() {
  claims_.clear();
  pile_claims_.clear();
  relief_.reset();
  while (!held_.empty()) let_go(held_.begin()->first, wire::Release{held_.begin()->second.claim});
}

void Composer::serve(wire::ServerId server) {
  if (claims_.contains(server)) return;
  wait_for_ticket(server);
  wait_for_piles();
}

void Composer::wait_for_ticket(wire::ServerId server) {
  claims_[server] = nullptr;
  if (held_.size() >= kMostJobs)
    return making_way_.start(kMakingWayInterval, [this] { make_way(); });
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

  held_.erase(run.key());  // It may have been relieved of this very run, and not know yet.
  const auto ended = [this, key = run.key(), claim = granted.claim](Composition::Ending ending) {
    if (ending == Composition::Ending::unable) return requeue(key, kShunWhenUnable);
    let_go(key, ending == Composition::Ending::cleared ? wire::Change(wire::Complete{claim})
                                                       : wire::Change(wire::Release{claim}));
  };
  held_[run.key()] = {
      .server = server,
      .claim = granted.claim,
      .lease = grid_.leases(server).keep(granted.claim, settings_.lease,
                                         [this, key = run.key()] { lose(key); }),
      .run = run,
      .composition = std::make_unique<Composition>(
          Composition::Services{grid_, calls_, reputations_, settings_.checks, settings_.standby},
          run, ended)};
  if (!tickets.front().relief || !settings_.standby || relief_) return;
  wire::log_info(fmt::format("composing job {}, whose results had piled up", run.job));
  relief_ = run.key();
  pile_claims_.clear();
  tremble_.begin_helping(grid_.loop().now());
  review_.start(Tremble::kReview, [this] { review_relief(); });
  grid_.loop().post(lifetime_.bind(settings_.turned));
}

void Composer::time_call(wire::Duration waited, wire::Duration ran) {
  tremble_.worked(ran);
  if (!tremble_.waited(waited, held_.size(), grid_.loop().now())) return;
  const Held& held = std::next(held_.begin(), static_cast<std::ptrdiff_t>(grid_.loop().random() %
                                                                          std::ssize(held_)))
                         ->second;
  wire::Put put =
      client::put_keyed(client::kPilesSpace, held.run.key(), client::Pile{held.run, grid_.name()});
  put.ttl = kPileLifetime;
  put.fleeting = true;
  put.shun = {grid_.name()};
  put.shun_for = kPileLifetime;
  grid_.at(held.server).commit({.changes = {std::move(put)}});
}

void Composer::wait_for_piles() {
  if (!settings_.standby || relief_) return;
  for (const auto& [server, ticket_claim] : claims_) {
    const wire::Claim request{.spaces = {client::kPilesSpace}, .fleeting = true};
    pile_claims_[server] = grid_.at(server).ask(
        request, [this, server = server](wire::Expected<wire::Granted> granted) {
          if (granted) relieve(server, *granted);
        });
  }
}

void Composer::relieve(wire::ServerId server, const wire::Granted& granted) {
  wire::Batch batch{.changes = {wire::Complete{granted.claim}}};
  for (const client::Pile& pile : client::bodies_of<client::Pile>(granted.entries)) {
    // The guard holds only while the run lasts.
    batch.guards.emplace_back(wire::HasVersion{pile.run.report_space(), "none"});
    batch.changes.emplace_back(
        put_ticket_away_from(pile.composer, 2 * kStandbyDelay, {pile.run, true}));
  }
  grid_.at(server).commit(std::move(batch));
  claim(server, wire::Duration::zero());
  wait_for_piles();
}

void Composer::review_relief() {
  if (!tremble_.pile_is_gone(grid_.loop().now()))
    return review_.start(Tremble::kReview, [this] { review_relief(); });
  const std::string key = *relief_;
  let_go(key, wire::Release{held_.at(key).claim});
}

void Composer::make_way() {
  if (held_.size() < kMostJobs) return;
  making_way_.start(kMakingWayInterval, [this] { make_way(); });
  std::vector<std::string> waiting;
  for (const auto& [key, held] : held_) {
    if (waiting.size() < kMakingWay && held.composition->is_waiting_for_device())
      waiting.push_back(key);
  }
  for (const std::string& key : waiting) requeue(key, kMakingWayInterval);
}

void Composer::requeue(const std::string& key, wire::Duration shun_for) {
  let_go(key, put_ticket_away_from(grid_.name(), shun_for, {held_.at(key).run}));
}

void Composer::lose(const std::string& key) {
  const client::Run run = held_.at(key).run;
  let_go(key, std::nullopt);
  // Its last writes may have come after another composer had cleared the run away.
  grid_.at(run.results)
      .call(wire::Count{run.report_space()}, lifetime_.bind([this, run](const auto& counted) {
        if (counted.failed_with(wire::Code::no_space))
          grid_.at(run.work).commit(client::clear_work(run));
      }));
}

void Composer::let_go(const std::string& key, std::optional<wire::Change> change) {
  const auto held = held_.extract(key);
  if (change) grid_.at(held.mapped().server).commit({.changes = {std::move(*change)}});
  if (relief_ == held.key()) {
    relief_.reset();
    review_.stop();
    wait_for_piles();
    grid_.loop().post(lifetime_.bind(settings_.turned));
  }
  for (const auto& [server, waiting] : claims_) {
    if (!waiting) wait_for_ticket(server);
  }
}

}  // namespace skep::composer
