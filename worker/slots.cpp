#include "worker/slots.hpp"

#include <fmt/core.h>

namespace skep::worker {
namespace {

/// A task is entered in the logbook within this long of starting. Shorter ones cost no write.
constexpr wire::Duration kLogbookDelay = std::chrono::milliseconds(100);
/// With this many results waiting for a slow or absent server, the device starts no more.
constexpr std::int64_t kUploadsPerSlot = 2;
constexpr std::int64_t kReportsPerSlot = 256;

}  // namespace

Slots::Slots(const Attempt::Services& services, client::Abilities abilities, Logbook& logbook,
             Events events)
    : services_(services),
      abilities_(std::move(abilities)),
      logbook_(logbook),
      events_(std::move(events)),
      reporter_(services.grid, events_.run_over),
      logbook_timer_(services.grid.loop()) {
  for (const Underway& lost : logbook_.read()) {
    const client::Report report{
        .verdict = client::Verdict::died,
        .generation = lost.generation,
        .result = {.stage = lost.stage, .task = lost.task, .device = services_.grid.name()}};
    reporter_.add(lost.run, {report, {lost.claim, lost.tuple}, std::nullopt, events_.changed});
  }
  logbook_.write({});
}

void Slots::add(const client::Patch& patch, client::Offer offer, Holding holding) {
  std::string key = fmt::format("{}/{}/{}", patch.run.key(),
                                client::task_key(offer.stage, offer.index), offer.generation);
  if (const auto known = by_key_.find(key); known != by_key_.end()) {
    known->second->holding = std::move(holding);
    return;
  }
  const std::int64_t wanted = offer.stage == client::kSplitStage ? 1 : patch.terms.needs.slots;
  const std::int64_t slots = offer.alone || wanted == 0 ? abilities_.slots : wanted;
  const auto task =
      tasks_.insert(tasks_.end(), {key, patch, std::move(offer), std::move(holding), slots});
  by_key_.emplace(std::move(key), task);
  queue_.push_back(task);
  start_queued();
}

Hands Slots::hands() const {
  const bool backed_up = uploading_ >= kUploadsPerSlot * abilities_.slots ||
                         reporting_ >= kReportsPerSlot * abilities_.slots;
  return {.slots = backed_up ? 0 : abilities_.slots,
          .free_slots = backed_up ? 0 : abilities_.slots - used_slots_,
          .queued = std::ssize(queue_)};
}

void Slots::start_queued() {
  while (!queue_.empty()) {
    const Place task = queue_.front();
    if (used_slots_ + task->slots > abilities_.slots ||
        used_memory_ + task->patch.terms.needs.memory > abilities_.memory) {
      return;
    }
    queue_.pop_front();
    start(task);
  }
}

void Slots::start(Place task) {
  used_slots_ += task->slots;
  used_memory_ += task->patch.terms.needs.memory;
  task->phase = Phase::computing;
  task->started = services_.grid.loop().now();
  if (!logbook_timer_.running()) logbook_timer_.start(kLogbookDelay, [this] { update_logbook(); });

  const auto cap = task->offer.alone ? std::optional(abilities_.memory) : std::nullopt;
  task->attempt = std::make_unique<Attempt>(
      services_, task->patch, task->offer, cap,
      Attempt::Events{.slot_free =
                          [this, task] {
                            vacate(*task, Phase::uploading);
                            start_queued();
                            events_.changed();
                          },
                      .done =
                          [this, task](client::Report done, std::optional<wire::PinId> pin) {
                            report(task, std::move(done), pin);
                          }});
}

void Slots::vacate(Task& task, Phase next) {
  if (task.phase == Phase::computing) {
    used_slots_ -= task.slots;
    used_memory_ -= task.patch.terms.needs.memory;
    if (next != Phase::gone) {
      events_.finished(task.patch.run, task.offer.stage,
                       services_.grid.loop().now() - task.started);
    }
    if (!logged_.empty() && !logbook_timer_.running()) {
      logbook_timer_.start(kLogbookDelay, [this] { update_logbook(); });
    }
  }
  uploading_ += int{next == Phase::uploading} - int{task.phase == Phase::uploading};
  reporting_ += int{next == Phase::reporting} - int{task.phase == Phase::reporting};
  task.phase = next;
}

void Slots::report(Place task, client::Report report, std::optional<wire::PinId> pin) {
  vacate(*task, Phase::reporting);
  task->attempt.reset();
  const client::Run run = task->patch.run;
  const bool unable = report.verdict == client::Verdict::unable;
  if (report.verdict != client::Verdict::done) {
    wire::log_info(fmt::format("job {}: {}: {}", run.job,
                               unable ? "left to other devices" : "a task failed",
                               report.result.failure));
  }
  reporter_.add(run, {std::move(report), task->holding, pin, [this, task] {
                        remove(task);
                        events_.changed();
                      }});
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
  for (const Place task : std::deque(queue_)) {
    if (task->patch.run.work == server && task->holding.claim == claim) remove(task);
  }
  start_queued();
  events_.changed();
}

void Slots::hand_back(const Filter& chosen, bool finished_too) {
  std::map<wire::ServerId, wire::Batch> releases;
  for (auto next = tasks_.begin(); next != tasks_.end();) {
    const auto task = next++;
    if (task->phase == Phase::reporting || (task->phase == Phase::uploading && !finished_too) ||
        !chosen(task->patch.run, task->offer.stage, task->phase != Phase::queued)) {
      continue;
    }
    releases[task->patch.run.work].changes.emplace_back(
        wire::Release{task->holding.claim, {task->holding.tuple}});
    remove(task);
  }
  if (releases.empty()) return;
  for (auto& [server, batch] : releases) services_.grid.at(server).commit(std::move(batch));
  update_logbook();
  start_queued();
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
    underway.push_back({task.patch.run, task.offer.stage, task.offer.index, task.offer.generation,
                        task.holding.claim, task.holding.tuple});
    ids.push_back(task.holding.tuple);
  }
  if (std::exchange(logged_, ids) != ids) logbook_.write(underway);
}

}  // namespace skep::worker
