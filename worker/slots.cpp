#include "worker/slots.hpp"

#include <fmt/core.h>

namespace skep::worker {
namespace {

/// A task is entered in the logbook within this long of starting. Shorter ones cost no write.
constexpr wire::Duration kLogbookDelay = std::chrono::milliseconds(100);
/// With this many results waiting for a slow server or an absent root, the device starts no more.
constexpr std::int64_t kUploadsPerSlot = 2;
constexpr std::int64_t kReportsPerSlot = 256;

/// A task that finds the disk full more often than this must be filling it by itself.
constexpr int kWaitsForRoom = 3;
constexpr std::size_t kMostCramped = 4096;

std::string key_of(const client::Run& run, const client::Offer& offer) {
  return fmt::format("{}/{}/{}", run.key(), client::task_key(offer.stage, offer.index),
                     offer.generation);
}

}  // namespace

Slots::Slots(const Attempt::Services& services, client::Abilities abilities,
             std::optional<std::int64_t> memory_cap, Logbook& logbook, Forager& forager,
             Events events)
    : services_(services),
      abilities_(std::move(abilities)),
      memory_cap_(memory_cap),
      logbook_(logbook),
      forager_(forager),
      events_(std::move(events)),
      reporter_(services.grid, events_.run_over),
      logbook_timer_(services.grid.loop()) {
  for (const Underway& lost : logbook_.read()) {
    const client::Report report{
        .verdict = client::Verdict::died,
        .generation = lost.generation,
        .result = {.stage = lost.stage, .task = lost.task, .device = services_.grid.name()},
        .guest = services_.grid.root().welcome().guest,
        .pilot = services_.grid.root().welcome().pilot};
    reporter_.add(lost.run,
                  {report, {lost.claim, lost.tuple}, std::nullopt, std::nullopt, events_.changed});
  }
  logbook_.write({});
}

bool Slots::has(const client::Run& run, const client::Offer& offer) const {
  return by_key_.contains(key_of(run, offer));
}

bool Slots::regain(const client::Run& run, const client::Offer& offer, const Holding& holding) {
  const auto known = by_key_.find(key_of(run, offer));
  if (known == by_key_.end()) return false;
  known->second->holding = holding;
  if (known->second->phase == Phase::computing) known->second->attempt->go_on_under(holding.claim);
  return true;
}

void Slots::add(std::shared_ptr<const client::Patch> patch, client::Offer offer, bool resumable,
                Holding holding) {
  const std::int64_t wanted = offer.stage == client::kSplitStage ? 1 : patch->terms.needs.slots;
  const std::int64_t slots = offer.alone || wanted == 0 ? abilities_.slots : wanted;
  const HeldId id{++last_id_};
  forager_.hold(id, patch->run, offer, slots);
  const auto task =
      tasks_.insert(tasks_.end(), {key_of(patch->run, offer), id, std::move(patch),
                                   std::move(offer), std::move(holding), slots, resumable});
  by_key_.emplace(task->key, task);
  queue_.push_back(task);
  start_queued();
  if (task->phase == Phase::queued && std::ssize(queue_) <= allowed_ &&
      !task->offer.task.inputs.empty()) {
    task->prefetch = fetch_inputs(services_, task->offer.task.inputs, Urgency::ahead,
                                  [](const auto& /*the attempt will ask again*/) {});
  }
}

void Slots::give_back(const std::vector<HeldId>& tasks) {
  if (tasks.empty()) return;
  for (const Place task : std::deque(queue_)) {
    if (std::ranges::count(tasks, task->id) > 0) release(task);
  }
}

void Slots::allow(std::int64_t slots) {
  allowed_ = std::min(slots, abilities_.slots);
  if (allowed_ == 0)
    drop([](const client::Run& /*run*/, std::int64_t /*stage*/, bool started) { return !started; });
  start_queued();
}

bool Slots::is_backed_up() const {
  std::int64_t uploading = uploading_;
  std::int64_t reporting = reporting_;
  const auto too_many = [&] {
    return uploading >= kUploadsPerSlot * abilities_.slots ||
           reporting >= kReportsPerSlot * abilities_.slots;
  };
  if (!too_many()) return false;
  // No more of a stranded run's tasks are claimed, so its results need not hold up other runs.
  for (const Task& task : tasks_) {
    if (!is_stranded(task.patch->run)) continue;
    uploading -= int{task.phase == Phase::uploading};
    reporting -= int{task.phase == Phase::reporting};
  }
  return too_many();
}

std::map<std::string, std::int64_t> Slots::running() const {
  std::map<std::string, std::int64_t> counts;
  for (const Task& task : tasks_) {
    if (task.phase == Phase::computing) ++counts[task.patch->run.job];
  }
  return counts;
}

Hands Slots::hands() const {
  const std::int64_t slots = is_backed_up() ? 0 : allowed_;
  return {.slots = slots, .free_slots = std::max<std::int64_t>(slots - used_slots_, 0)};
}

void Slots::start_queued() {
  while (!queue_.empty()) {
    const Place task = queue_.front();
    // A task that needs more slots than are allowed for now runs by itself.
    if (used_slots_ + std::min(task->slots, std::max<std::int64_t>(allowed_, 1)) > allowed_ ||
        used_memory_ + task->patch->terms.needs.memory > abilities_.memory) {
      return;
    }
    queue_.pop_front();
    start(task);
  }
}

void Slots::start(Place task) {
  used_slots_ += task->slots;
  used_memory_ += task->patch->terms.needs.memory;
  task->phase = Phase::computing;
  task->started = services_.grid.loop().now();
  forager_.started(task->id, task->started);
  if (!logbook_timer_.running()) logbook_timer_.start(kLogbookDelay, [this] { update_logbook(); });

  const auto slot_free = [this, task] {
    if (task->phase != Phase::computing) return;
    vacate(*task, Phase::uploading);
    start_queued();
    events_.changed();
  };
  const auto done = [this, task](Attempt::Finished finished) { report(task, std::move(finished)); };
  const auto suspended = [this, task] {
    release(task);
    events_.changed();
  };
  const std::int64_t wanted = task->patch->terms.needs.slots;
  const Attempt::Conditions conditions{task->holding.claim, task->resumable,
                                       task->offer.alone ? abilities_.memory : memory_cap_,
                                       wanted == 0 ? abilities_.slots : wanted};
  task->attempt = std::make_unique<Attempt>(services_, task->patch, task->offer, conditions,
                                            Attempt::Events{slot_free, done, suspended});
}

void Slots::vacate(Task& task, Phase next) {
  if (task.phase <= Phase::computing)
    forager_.ended(task.id, next != Phase::gone, services_.grid.loop().now());
  task.prefetch = nullptr;
  if (task.phase == Phase::computing) {
    used_slots_ -= task.slots;
    used_memory_ -= task.patch->terms.needs.memory;

    if (!logged_.empty() && !logbook_timer_.running()) {
      logbook_timer_.start(kLogbookDelay, [this] { update_logbook(); });
    }
  }
  uploading_ += int{next == Phase::uploading} - int{task.phase == Phase::uploading};
  reporting_ += int{next == Phase::reporting} - int{task.phase == Phase::reporting};
  task.phase = next;
}

bool Slots::should_wait_for_room(const Task& task) {
  if (!services_.blobs.local_is_full()) return false;
  if (cramped_.size() > kMostCramped) cramped_.clear();
  return ++cramped_[task.key] <= kWaitsForRoom;
}

void Slots::report(Place task, Attempt::Finished finished) {
  client::Report& report = finished.report;
  // A server's full disk holds up the whole grid, so it is waited out and not held against anyone.
  if (report.verdict == client::Verdict::unable && should_wait_for_room(*task)) {
    release(task);
    events_.no_room();
    return events_.changed();
  }
  report.late = task->holding.lapsed;
  vacate(*task, Phase::reporting);
  task->attempt.reset();
  const client::Run run = task->patch->run;
  const bool unable = report.verdict == client::Verdict::unable;
  if (report.verdict != client::Verdict::done) {
    wire::log_info(fmt::format("job {}: {}: {}", run.job,
                               unable ? "left to other devices" : "a task failed",
                               report.result.failure));
  }
  const bool quick = report.verdict == client::Verdict::done &&
                     services_.grid.loop().now() - task->started < Reporter::kGathering / 2;
  const auto of_run = [&](Place next) { return next->patch->run.is(run); };
  const auto coming = static_cast<std::size_t>(quick ? std::ranges::count_if(queue_, of_run) : 0);
  const auto safe = [this, task] {
    remove(task);
    events_.changed();
  };
  reporter_.add(run, {std::move(report), task->holding, finished.pin, finished.tidy, safe}, coming);
  if (unable) events_.unable(run);
  start_queued();
  events_.changed();
}

void Slots::remove(Place task) {
  if (task->phase == Phase::queued) std::erase(queue_, task);
  vacate(*task, Phase::gone);
  by_key_.erase(task->key);
  tasks_.erase(task);
}

void Slots::claim_lost(wire::ServerId server, wire::ClaimId claim) {
  for (Task& task : tasks_) {
    if (task.patch->run.work == server && task.holding.claim == claim) task.holding.lapsed = true;
  }
  for (const Place task : std::deque(queue_)) {
    if (task->holding.lapsed) remove(task);
  }
  start_queued();
  events_.changed();
}

std::vector<std::string> Slots::bypass(const client::Run& relayed,
                                       const std::shared_ptr<const client::Patch>& origin) {
  reporter_.abandon(relayed);
  std::vector<std::string> keys;
  for (auto next = tasks_.begin(); next != tasks_.end();) {
    const auto task = next++;
    if (!task->patch->run.is(relayed)) continue;
    if (task->phase != Phase::computing || !origin || has(origin->run, task->offer) ||
        !task->attempt->redirect(origin)) {
      release(task);
      continue;
    }
    by_key_.erase(task->key);
    task->key = key_of(origin->run, task->offer);
    by_key_.emplace(task->key, task);
    task->patch = origin;
    task->holding = {};
    keys.push_back(client::task_key(task->offer.stage, task->offer.index));
  }
  return keys;
}

void Slots::release(Place task) {
  const wire::Release change{task->holding.claim, {task->holding.tuple}};
  services_.grid.at(task->patch->run.work).commit({.changes = {change}});
  remove(task);
}

void Slots::release_if(const std::function<bool(const Task&)>& chosen) {
  for (auto next = tasks_.begin(); next != tasks_.end();) {
    const auto task = next++;
    if (chosen(*task)) release(task);
  }
  start_queued();
}

void Slots::drop(const Filter& chosen) {
  const auto is_dropped = [&](const Task& task) {
    return task.phase != Phase::reporting &&
           chosen(task.patch->run, task.offer.stage, task.phase != Phase::queued);
  };
  for (Task& task : tasks_) {
    if (task.attempt && is_dropped(task)) keep_logs(task);
  }
  release_if(is_dropped);
}

void Slots::keep_logs(Task& task) {
  std::unique_ptr<TaskNews> news = task.attempt->take_news();
  if (!news) return;
  const auto place = last_words_.insert(last_words_.end(), std::move(news));
  // A relay's copy of the run is gone already.
  (*place)->keep_logs(task.patch->origin.value_or(task.patch->run),
                      [this, place] { last_words_.erase(place); });
}

void Slots::hand_back() {
  allow(0);
  for (const Task& task : tasks_) {
    if (task.phase == Phase::computing) task.attempt->suspend();
  }
}

void Slots::stop() {
  allow(0);
  for (const Task& task : tasks_) {
    if (task.attempt) task.attempt->disown();
  }
}

bool Slots::is_stranded(const client::Run& run) const {
  const wire::ServerId root = services_.grid.root_id();
  return (run.work != root || run.results != root) && !services_.grid.at(run.results).connected();
}

void Slots::release_stranded() {
  release_if([this](const Task& task) {
    const bool waits = task.phase == Phase::queued ||
                       (task.phase == Phase::computing && task.attempt->is_fetching());
    return waits && is_stranded(task.patch->run);
  });
}

void Slots::update_logbook() {
  std::vector<Underway> underway;
  std::vector<wire::TupleId> ids;
  const wire::Instant now = services_.grid.loop().now();
  for (const Task& task : tasks_) {
    if (task.phase != Phase::computing) continue;
    if (now - task.started < kLogbookDelay / 2) {
      logbook_timer_.start(kLogbookDelay, [this] { update_logbook(); });
      continue;
    }
    // A relay may not outlive this device, so word of a death goes to the job's own server.
    const std::optional<client::Run>& origin = task.patch->origin;
    underway.push_back({origin.value_or(task.patch->run), task.offer.stage, task.offer.index,
                        task.offer.generation, origin ? wire::ClaimId::none : task.holding.claim,
                        task.holding.tuple});
    ids.push_back(task.holding.tuple);
  }
  if (std::exchange(logged_, ids) != ids) logbook_.write(underway);
}

}  // namespace skep::worker
