#include "node/device.hpp"

#include <fmt/core.h>

namespace skep::node {
namespace {

using namespace std::chrono_literals;
using client::Role;

constexpr wire::Duration kProbeInterval = 1s;
constexpr wire::Duration kLongestStop = 8s;
/// Less than this between the two clocks is not a sleep.
constexpr wire::Duration kShortestSleep = 2s;

roles::Rules fixed_rules(const Device::Profile& profile) {
  roles::Rules rules{.slots = profile.abilities.slots, .yields = false};
  for (const Role role : {Role::executer, Role::composer, Role::space}) {
    rules.pinned[std::string(wire::name_of(role))] = std::ranges::count(profile.roles, role) > 0;
  }
  return rules;
}

}  // namespace

Device::Device(wire::Loop& loop, Parts parts, Profile profile, Events events)
    : runner_(parts.runner),
      logbook_(parts.logbook),
      probe_(parts.probe),
      profile_(std::move(profile)),
      events_(std::move(events)),
      grid_(loop, with_events(std::move(parts.grid))),
      blobs_(grid_, parts.cache, profile_.cache, parts.local),
      beacon_(
          grid_,
          {.describe = [this] { return describe(); },
           .heard =
               [this] {
                 if (events_.ready) std::exchange(events_.ready, nullptr)();
                 if (probe_ == nullptr) grid_.loop().post(lifetime_.bind([this] { review(); }));
                 if (choice_.weak) find_out_if_alone();
                 if (neighbourhood_) neighbourhood_->prober().review();
               },
           .cloned =
               [this] {
                 const wire::Error error(
                     wire::Code::refused,
                     fmt::format(
                         "another device is already running as {}, so this home must be a copy of "
                         "its home; run `skep leave --copy` here, then pair with a new code",
                         grid_.name()));
                 stop([this, error] { events_.refused ? events_.refused(error) : void(); });
               }}),
      chooser_(profile_.rules ? *profile_.rules : fixed_rules(profile_)),
      history_(profile_.performance, profile_.abilities.slots),
      timer_(loop) {
  if (!profile_.rules) profile_.rules = fixed_rules(profile_);
  if (probe_ != nullptr) look();
}

client::Grid::Options Device::with_events(client::Grid::Options options) {
  options.events = {.link = [this](std::string_view why) { on_link(why); },
                    .ended = events_.refused};
  options.on_no_room = [](std::string_view why) {
    wire::log_warning(fmt::format("{}; waiting for room", why));
  };
  options.on_other_link = [this](const std::string& server, std::string_view why) {
    follow_links();
    wire::log_info(why.empty()
                       ? fmt::format("connected to the server {}", server)
                       : fmt::format("cannot reach the server {} ({}); trying again", server, why));
  };
  return options;
}

void Device::follow_links() {
  grid_.loop().post(lifetime_.bind([this] {
    relocate();
    if (executer_) executer_->links_changed();
  }));
}

void Device::on_link(std::string_view why) {
  follow_links();
  if (!why.empty()) {
    return wire::log_info(fmt::format("cannot reach the root ({}); trying again", why));
  }
  if (stopping_) return;
  if (!std::exchange(started_, true)) return start();
  wire::log_info("connected again");
  if (acting_) beacon_.announce();
}

void Device::start() {
  // It asks first, so that a device that is barred never takes a task.
  reputation_watch_ = grid_.root().ask(
      client::read_key(client::kReputationsSpace, grid_.name()),
      [this](wire::Expected<wire::Page> page) {
        if (!page || stopping_) return;
        for (const auto& known : client::bodies_of<client::Reputation>(page->entries))
          reputation_ = known;
        const auto pinned = profile_.rules->pinned.find("executer");
        if (pinned == profile_.rules->pinned.end() || pinned->second) {
          executer_ = std::make_unique<worker::Executer>(
              worker::Attempt::Services{grid_, blobs_, runner_, history_}, logbook_,
              worker::Executer::Settings{
                  profile_.abilities, profile_.lease, profile_.memory_cap,
                  [this] {
                    if (neighbourhood_) neighbourhood_->prober().job_started();
                  },
                  [this] { grid_.loop().post(lifetime_.bind([this] { review(); })); }});
        }
        acting_ = true;
        review();
        beacon_.announce();
        if (!only_executes()) {
          neighbourhood_.emplace(grid_, blobs_, profile_.lease, profile_.place, [this] {
            relocate();
            if (!stopping_) beacon_.announce();
          });
        }
        if (!guest()) {
          grid_.watch_directory([this] {
            serve_all();
            if (neighbourhood_) neighbourhood_->servers_changed();
          });
        }
        watch_reputation(page->cursor);
      });
}

void Device::watch_reputation(wire::TupleId seen) {
  wire::Read read = client::read_key(client::kReputationsSpace, grid_.name());
  read.after = seen;
  // No event tells of a tuple's expiry, so a blemished record is read afresh from time to time.
  read.timeout = reputation_.clean() ? wire::Timeout()
                                     : wire::Timeout(seen == wire::TupleId::none ? 0min : 10min);
  reputation_watch_ = grid_.root().ask(read, [this, seen](wire::Expected<wire::Page> page) {
    if (!page) return;
    const auto found = client::bodies_of<client::Reputation>(page->entries);
    if (found.empty() && seen != wire::TupleId::none) return watch_reputation(wire::TupleId::none);
    reputation_ = found.empty() ? client::Reputation() : found.front();
    review();
    watch_reputation(page->cursor);
  });
}

void Device::serve_all() {
  for (const wire::ServerId server : grid_.servers()) {
    if (!only_executes()) keepers_.try_emplace(server, grid_, blobs_.cache(), server);
  }
  if (executer_) executer_->serve(grid_.servers());
  if (!composer_) return;
  for (const wire::ServerId server : grid_.servers()) composer_->serve(server);
}

void Device::note_builds(const std::map<std::string, client::Build>& builds) {
  for (const auto& [kind, build] : builds) {
    if (profile_.abilities.builds.contains(kind)) profile_.abilities.builds[kind] = build;
  }
  if (executer_) executer_->set_abilities(profile_.abilities);
  if (acting_ && !stopping_) beacon_.announce();
}

void Device::relocate() {
  if (executer_ && neighbourhood_) executer_->set_locality(neighbourhood_->locality());
}

void Device::look() {
  const roles::Reading before = std::exchange(reading_, probe_->read());
  reading_.speed = profile_.performance.speed;
  runner_.hold_to(reading_.task_share);
  if (started_ && reading_.slept - before.slept >= kShortestSleep) {
    // The old connections are probably dead, and would take seconds to show it.
    wire::log_info(fmt::format("woke after {}; connecting again",
                               wire::format_duration(reading_.slept - before.slept)));
    grid_.reconnect();
  }
  review();
  // A guest cannot ask what is still of use, and should keep nothing of its host's.
  if (executer_ && guest() && executer_->idle() && !executer_->sees_a_job())
    blobs_.cache().forget(blobs_.cache().blobs_of(grid_.root_id()));
  if (events_.obeyed && (reading_.paused != before.paused || !started_))
    events_.obeyed(reading_.paused);
  timer_.start(kProbeInterval, [this] { look(); });
}

void Device::review() {
  if (!acting_ || stopping_) return;
  const std::string barred =
      reputation_.barred(guest())
          ? "it returned wrong results, so it gets no work for a day, or until it is revoked "
            "and paired anew"
          : "";
  roles::Choice choice = chooser_.choose(reading_, {alone_, barred}, grid_.loop().now());
  // Running tasks go on. One that is itself filling the disk would be handed back for ever.
  if (blobs_.local_is_full() && choice.roles.erase("executer") > 0) {
    choice.paused = "its disk is full";
    choice.slots = 0;
  }
  if (only_executes())
    std::erase_if(choice.roles, [](const std::string& role) { return role != "executer"; });
  adopt(choice);
  const roles::Choice before = std::exchange(choice_, std::move(choice));
  if (before.paused != choice_.paused)
    wire::log_info(choice_.paused.empty() ? "working again" : "not working: " + choice_.paused);
  if (!before.scores.empty() && (before.roles != choice_.roles || before.paused != choice_.paused))
    beacon_.announce();
}

void Device::adopt(const roles::Choice& choice) {
  if (!choice.roles.contains("composer")) {
    composer_.reset();
  } else if (!composer_) {
    // A composer by score alone steps in only for jobs that no steadier one takes.
    const bool standby = !profile_.rules->pinned.contains("composer");
    composer_ = std::make_unique<composer::Composer>(
        grid_, blobs_, runner_,
        composer::Composer::Settings{profile_.lease, profile_.checks, standby,
                                     [this] { review(); }});
  }
  if (executer_) {
    const bool helping = composer_ && composer_->helping() && choice.slots > 0;
    executer_->allow(choice.slots - std::int64_t{helping}, reputation_.trust(guest()));
    if (choice.slots == 0 && !choice.finishes) executer_->hand_back();
  }
  serve_all();
}

void Device::find_out_if_alone() {
  if (guest()) return;
  census_ = client::list_all(
      grid_.root(), client::read_now(client::kPresenceSpace),
      [this](wire::Expected<client::Entries> online) {
        if (!online) return;
        // Among devices that are all weak, each counts as alone, so all of them work.
        alone_ = std::ranges::none_of(
            client::bodies_of<client::Presence>(*online), [&](const client::Presence& other) {
              return other.has(Role::executer) && !other.weak && !other.guest;
            });
      });
}

client::Presence Device::describe() {
  client::Presence presence{.name = grid_.name(),
                            .release = std::string(wire::release()),
                            .roles = {Role::client},
                            .abilities = profile_.abilities,
                            .server = blobs_.local_server(),
                            .busy = executer_ ? executer_->busy() : 0,
                            .guest = guest(),
                            .pilot = grid_.root().welcome().pilot,
                            .weak = choice_.weak};
  for (const Role role : {Role::executer, Role::composer, Role::space}) {
    if (choice_.roles.contains(std::string(wire::name_of(role)))) presence.roles.push_back(role);
  }
  presence.hosts_work = profile_.hosts_work && presence.has(Role::space);
  presence.hosts_results = profile_.hosts_results && presence.has(Role::space);
  presence.condition = {
      .scores = choice_.scores,
      .paused = choice_.paused,
      .load = std::clamp(reading_.owner_cores / static_cast<double>(reading_.cores), 0.0, 1.0),
      .charge = reading_.battery ? reading_.battery->charge : std::nullopt,
      .on_battery = reading_.battery && reading_.battery->discharging,
      .temperature = reading_.temperature,
      .trust = reputation_.trust(guest())};
  if (executer_) presence.running = executer_->running();
  presence.blocked = grid_.blocked();
  presence.performance = history_.at(grid_.loop().now());
  presence.performance.round_trip = wire::to_seconds(grid_.root().round_trip());
  // One that is unplugged, or paused by its owner, should not be leant on.
  if (neighbourhood_)
    neighbourhood_->describe(presence, !presence.condition.on_battery && !reading_.paused);
  return presence;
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
  if (neighbourhood_) neighbourhood_->resign();
  const auto sign_off = lifetime_.bind([this, finish] { beacon_.sign_off(finish); });
  executer_ ? executer_->stop(sign_off) : std::function<void()>(sign_off)();
}

}  // namespace skep::node
