#include "sim/bee.hpp"

namespace skep::sim {
namespace {

using namespace std::chrono_literals;

constexpr wire::Duration kRenewal = 2s;
constexpr wire::Duration kListedFor = 10s;

client::Offer offer_of(const Hive::Task& task) {
  const std::int64_t tasks = task.stage == client::kSplitStage ? 1 : std::ssize(task.job->work);
  return {.stage = task.stage, .index = task.index, .after = tasks - task.index - 1};
}

}  // namespace

Bee::Bee(Hive& hive, std::size_t number)
    : hive_(hive),
      number_(number),
      speed_(hive.setting.speed_of(number)),
      slots_(hive.setting.slots_of(number)),
      history_({.speed = speed_,
                .bandwidth = hive.setting.scenario.megabits * 1e6 / 8,
                .round_trip = hive.setting.scenario.rtt},
               slots_),
      forager_(std::to_string(number), history_, std::nullopt, hive.chance.seed(), hive.arm.habits),
      habits_of_sleep_(hive.chance.seed()),
      claims_(static_cast<std::size_t>(hive.setting.scenario.spaces)) {
  if (hive.setting.scenario.asleep == 0) return;
  stay_awake();
  renew();
}

bool Bee::online() const {
  return !asleep_since_ || hive_.calendar.now() - *asleep_since_ < kListedFor;
}

client::Pace Bee::pace() {
  const client::Performance& known = history_.at(hive_.calendar.now());
  return {std::to_string(number_), slots_,           known.speed_at(""),
          known.bandwidth,         known.round_trip, known.wait};
}

void Bee::set_helping(bool helping) {
  helping_ = helping;
  if (!asleep_since_) plan();
}

void Bee::see(std::size_t space, std::shared_ptr<const std::vector<worker::Sighting>> patches) {
  if (asleep_since_) return missed_.push_back([=, this] { see(space, patches); });
  held_.remove_if([&](const Held& held) {
    const Hive::Job& job = *held.task.job;
    const auto is_its = [&](const worker::Sighting& seen) {
      return seen.patch->run.is(job.patch->run);
    };
    if (job.arrival.space != space || std::ranges::any_of(*patches, is_its)) return false;
    running_ -= std::int64_t{held.ends.has_value()};
    forager_.ended(held.id, false, hive_.calendar.now());
    return true;
  });
  forager_.see(wire::ServerId{static_cast<std::int64_t>(space)}, *patches);
  plan();
}

void Bee::answered(std::size_t space, space::Engine::Answer answer) {
  if (asleep_since_) return missed_.push_back([=, this] { answered(space, answer); });
  if (const auto* page = std::get_if<wire::Page>(&answer.body)) return copy_straggler(*page);
  const auto* granted = std::get_if<wire::Granted>(&answer.body);
  if (granted == nullptr) return;
  const bool wanted = claims_[space] == answer.ticket;
  if (wanted) {
    claims_[space].reset();
    forager_.granted(wire::ServerId{static_cast<std::int64_t>(space)});
  }
  take(*granted, wanted);
  plan();
}

void Bee::take(const wire::Granted& granted, bool wanted) {
  for (const wire::Entry& entry : granted.entries) {
    const Hive::Task task = hive_.task_of(entry, granted.claim);
    const auto same = std::ranges::find_if(held_, [&](const Held& held) {
      return held.task.tuple == task.tuple && held.task.job == task.job;
    });
    if (same != held_.end()) {
      same->task = task;
    } else {
      wanted&& forager_.wants(task.job->patch->run, offer_of(task), hive_.calendar.now())
          ? add(task)
          : release(task);
    }
  }
}

void Bee::add(const Hive::Task& task) {
  held_.push_back({worker::HeldId{++serial_}, task});
  forager_.hold(held_.back().id, task.job->patch->run, offer_of(task), 1);
}

void Bee::release(const Hive::Task& task) {
  hive_.send([this, task] {
    hive_.use_space(task.job->arrival.space, [&](space::Engine& engine) {
      engine.apply({.changes = {wire::Release{task.claim, {task.tuple}}}});
    });
  });
}

void Bee::start_queued() {
  const Scenario& scenario = hive_.setting.scenario;
  for (Held& held : held_) {
    if (running_ >= slots()) return;
    if (held.ends) continue;
    const Hive::Task& task = held.task;
    double fetching = 0;
    if (task.stage != client::kSplitStage) {
      held.computing = task.job->work[static_cast<std::size_t>(task.index)] / speed_;
      if (scenario.shared_megabytes > 0 && cached_.insert(task.job->id).second)
        fetching = scenario.rtt + 8 * scenario.shared_megabytes / scenario.megabits;
    }
    ++running_;
    held.ends = hive_.calendar.now() + wire::to_duration(fetching + held.computing);
    forager_.started(held.id, hive_.calendar.now());
    await_end(held);
  }
}

void Bee::await_end(const Held& held) {
  hive_.calendar.after(*held.ends - hive_.calendar.now(), [this, id = held.id] {
    const wire::Instant now = hive_.calendar.now();
    const auto done = std::ranges::find(held_, id, &Held::id);
    if (done == held_.end()) return;
    if (*done->ends > now) return await_end(*done);  // It has slept meanwhile.
    if (done->computing > 0) history_.computed("", done->task.job->cost.work, done->computing, now);
    hive_.send([this, task = done->task] { hive_.report(task); });
    forager_.ended(id, true, now);
    held_.erase(done);
    --running_;
    plan();
  });
}

void Bee::plan() {
  start_queued();
  const wire::Instant now = hive_.calendar.now();
  const worker::Forager::Moves moves =
      forager_.plan({slots(), std::max<std::int64_t>(slots() - running_, 0)}, now);
  for (const worker::Forager::Claim& one : moves.claims) claim(one);
  for (const worker::HeldId id : moves.give_back) {
    const auto held = std::ranges::find(held_, id, &Held::id);
    release(held->task);
    held_.erase(held);
  }
  if (moves.inspect != nullptr) inspect(*moves.inspect);
  if (moves.dance) hive_.send([this, dance = *moves.dance] { hive_.advertise(dance); });
  if (std::exchange(alarm_, moves.again) == moves.again || !alarm_) return;
  hive_.calendar.after(*alarm_ - now, [this] {
    if (!alarm_ || *alarm_ > hive_.calendar.now() || asleep_since_) return;
    alarm_.reset();
    plan();
  });
}

void Bee::claim(const worker::Forager::Claim& claim) {
  const auto space = static_cast<std::size_t>(claim.server);
  wire::Claim request{.limit = claim.tasks, .lease = hive_.lease(), .note = claim.note};
  for (const client::Patch* patch : claim.patches)
    request.spaces.push_back(hive_.job_of(patch->run).task_space);
  const auto ticket = request.spaces.empty() ? std::nullopt : std::optional(next_ticket());
  hive_.send([this, space, ticket, before = std::exchange(claims_[space], ticket),
              request = std::move(request)]() mutable {
    hive_.use_space(space, [&](space::Engine& engine) {
      if (before) engine.abandon(*before);
      if (ticket) engine.claim(*ticket, "", std::move(request));
    });
  });
}

void Bee::inspect(const client::Patch& patch) {
  hive_.send([this, ticket = next_ticket(), &job = hive_.job_of(patch.run)] {
    const wire::Read read{
        .space = job.task_space, .limit = worker::kMostInspected, .timeout = 0s, .claimed = true};
    hive_.use_space(job.arrival.space,
                    [&](space::Engine& engine) { engine.read(ticket, {}, read); });
  });
}

void Bee::copy_straggler(const wire::Page& page) {
  std::vector<worker::Straggler> stragglers;
  std::vector<Hive::Task> tasks;
  for (const wire::Entry& entry : page.entries) {
    const Hive::Task task = hive_.task_of(entry, wire::ClaimId::none);
    if (!entry.held || task.stage == client::kSplitStage) continue;
    stragglers.push_back({wire::to_seconds(*entry.held), entry.note.value()});
    tasks.push_back(task);
  }
  if (tasks.empty()) return;
  wire::Duration asking{};
  for (const std::size_t place : forager_.spare_order(tasks.front().job->patch->run, stragglers)) {
    const Hive::Task& task = tasks[place];
    asking += wire::to_duration(hive_.setting.scenario.rtt);
    auto spared = task.job->spared[static_cast<std::size_t>(task.index)];
    if (spared) continue;
    spared = true;
    return hive_.calendar.after(asking, [this, task] {
      if (task.job->turnaround || asleep_since_) return;
      add(task);
      plan();
    });
  }
}

void Bee::renew() {
  hive_.calendar.after(kRenewal, [this] { renew(); });
  if (asleep_since_) return;
  for (const Held& held : held_) {
    hive_.send([this, task = held.task] {
      hive_.use_space(task.job->arrival.space,
                      [&](space::Engine& engine) { engine.renew({{task.claim}}); });
    });
  }
}

void Bee::stay_awake() {
  const Scenario& scenario = hive_.setting.scenario;
  const wire::Duration awake = wire::to_duration(habits_of_sleep_.exponential(scenario.awake));
  const wire::Duration asleep = wire::to_duration(habits_of_sleep_.exponential(scenario.asleep));
  hive_.calendar.after(awake, [this, asleep] {
    asleep_since_ = hive_.calendar.now();
    for (Held& held : held_) {
      if (held.ends) *held.ends += asleep + 1us;
    }
  });
  hive_.calendar.after(awake + asleep, [this] {
    asleep_since_.reset();
    alarm_.reset();
    for (const Calendar::Action& message : std::exchange(missed_, {})) message();
    plan();
    stay_awake();
  });
}

}  // namespace skep::sim
