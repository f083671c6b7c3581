// A job's last tasks: a slow forager leaves them to others, and a fast one copies those that
// straggle.

#include <algorithm>

#include "jobs/planner.hpp"
#include "worker/forager.hpp"

namespace skep::worker {
namespace {

/// The quickest device is probably in the middle of a task, so it needs this many tasks' time.
constexpr double kQuickestTasks = 1.5;
/// A smaller gain is not worth passing a task on, or copying it.
constexpr double kLeastGain = 0.02;
/// A spare copy runs only on a device that is this much faster.
constexpr double kClearlyFaster = 1.4;
/// A task that has taken this many times its prediction is thought to be half done.
constexpr double kOverdue = 1.5;
/// In a large grid, about this many foragers look at the stragglers at a time.
constexpr double kInspectors = 32;

}  // namespace

bool Forager::holds_back(Field& field, wire::Instant now, Moves* moves) const {
  const client::Outlook& outlook = field.outlook();
  if (!habits_.restraint || outlook.searching || field.patch().next_stage == 1 ||
      field.patch().reserved || outlook.quickest_device == device_)
    return false;
  const client::Pace pace = pace_on(field);
  const double each = jobs::task_seconds(outlook.cost, pace);
  const double mine =
      each + (field.visited ? pace.round_trip : jobs::reach_seconds(outlook.cost, pace));
  const double others_rate = outlook.rate - 1 / each;
  if (others_rate <= 0) return false;
  const double theirs =
      static_cast<double>(std::max<std::int64_t>(field.on_offer - 1, 0)) / others_rate +
      kQuickestTasks * outlook.quickest;
  if (mine < theirs + kLeastGain) return false;

  // The others may be gone, or busy elsewhere. So it waits no longer than the task would take here.
  if (!field.restrained) field.restrained = now;
  const wire::Instant until = *field.restrained + wire::to_duration(mine);
  if (moves != nullptr && now < until) wake_at(*moves, until);
  return now < until;
}

void Forager::look_for_stragglers(wire::Instant now, Moves& moves) {
  for (const auto& field : fields_) {
    const client::Patch& patch = field->patch();
    const client::Outlook& outlook = patch.outlook;
    if (!patch.allows_spares() || outlook.searching || patch.next_stage == 1) continue;
    const double mine = jobs::task_seconds(outlook.cost, pace_on(*field));
    if (outlook.slowest < std::max(kClearlyFaster * mine, mine + kLeastGain)) continue;
    if (now >= field->next_inspection && moves.inspect == nullptr) {
      if (chance() * static_cast<double>(outlook.slots) < kInspectors) moves.inspect = &patch;
      // The longer a job lasts, the less a prompt look matters.
      field->next_inspection =
          now + std::max(wire::to_duration(mine + lead()), (now - field->seen.opened) / 16);
    }
    wake_at(moves, std::max(field->next_inspection, now + wire::to_duration(lead())));
  }
}

std::vector<std::size_t> Forager::spare_order(const client::Run& run,
                                              std::span<const Straggler> tasks) const {
  const std::shared_ptr<Field> field = find(run);
  if (!field) return {};
  const client::Pace pace = pace_on(*field);
  std::multimap<double, std::size_t, std::greater<>> by_gain;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Straggler& task = tasks[i];
    if (!(task.speed > 0 && task.speed * kClearlyFaster <= pace.speed)) continue;
    client::Cost cost = field->outlook().cost;
    if (task.held * task.speed > kOverdue * cost.work) cost.work = 2 * task.held * task.speed;
    const double theirs = cost.work / task.speed - task.held;
    const double mine = jobs::task_seconds(cost, pace) + pace.round_trip +
                        (field->visited ? 0 : jobs::reach_seconds(cost, pace));
    if (theirs > mine + kLeastGain) by_gain.emplace(theirs - mine, i);
  }
  std::vector<std::size_t> order;
  for (const auto& [gain, index] : by_gain) order.push_back(index);
  return order;
}

}  // namespace skep::worker
