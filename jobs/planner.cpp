#include "jobs/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <set>
#include "wire/text.hpp"

namespace skep::jobs {
namespace {

using client::Cost;
using client::Pace;

/// The work of offering, claiming, reporting and composing one task.
constexpr double kHandlingWork = 0.002;
/// A shorter task costs more to hand out than it saves. A longer one keeps other jobs waiting, and
/// loses too much with its device, unless tasks are so costly that it has to be long.
constexpr double kShortestWork = 0.02;
constexpr double kLongestWork = 2;
constexpr double kWorkPerOverhead = 30;
/// Slots never keep their predicted pace, so they end about this share of a slow one's task apart.
constexpr double kRaggedEnd = 0.4;
/// A slot that is slower than the mean by more than this leaves the last tasks to others.
constexpr double kMostRagged = 3;
constexpr std::int64_t kMostTasksPerSlot = 32;
constexpr double kWorthLeavingCluster = 1.2;
/// An outlook is told again when a figure has changed by this factor.
constexpr double kNoticeable = 1.25;

double real(std::int64_t number) { return static_cast<double>(number); }

double transfer_seconds(std::int64_t bytes, const Pace& pace) {
  return pace.bandwidth > 0 ? real(bytes) / pace.bandwidth : 0;
}

/// For a caller that knows only how many slots there are.
std::vector<Pace> assumed_crew(const client::Capacity& capacity) {
  std::vector<Pace> crew;
  for (std::int64_t device = 0; device < capacity.devices; ++device) {
    crew.push_back(
        {.slots = std::max<std::int64_t>((capacity.slots + device) / capacity.devices, 1),
         .bandwidth = capacity.shared_files ? 0 : 1e9});
  }
  return crew;
}

std::string about(double seconds) { return wire::format_duration(wire::to_duration(seconds)); }

class Planner {
 public:
  Planner(const Workload& workload, std::vector<Pace> crew)
      : workload_(workload), crew_(std::move(crew)) {}

  [[nodiscard]] double seconds(std::int64_t tasks) const {
    if (tasks == 1) return finish_seconds(1, workload_.whole, crew_);
    const Cost& whole = workload_.whole;
    const Cost each{whole.work / real(tasks * workload_.stages) + workload_.work_per_task,
                    whole.bytes / tasks, whole.shared_bytes};
    return real(workload_.stages) * (finish_seconds(tasks, each, crew_) + ragged_end(each));
  }

  [[nodiscard]] std::int64_t quickest(std::int64_t least, std::int64_t most) const {
    std::pair best(seconds(least), least);
    for (std::int64_t tasks = least + 1; tasks <= most; tasks += 1 + tasks / 8)
      best = std::min(best, {seconds(tasks), tasks});
    return best.second;
  }

  [[nodiscard]] client::Outlook as_one_task() const {
    return outlook_for({.cost = workload_.whole}, crew_);
  }

  [[nodiscard]] double slowest_alone() const {
    double slowest = 0;
    for (const Pace& pace : crew_)
      slowest = std::max(
          slowest, task_seconds(workload_.whole, pace) + reach_seconds(workload_.whole, pace));
    return slowest;
  }

 private:
  [[nodiscard]] double ragged_end(const Cost& cost) const {
    const client::Outlook crew = outlook_for({.cost = {cost.work}}, crew_);
    return crew.slots > 1
               ? kRaggedEnd * std::min(crew.slowest, kMostRagged * real(crew.slots) / crew.rate)
               : 0;
  }

  const Workload& workload_;
  std::vector<Pace> crew_;
};

}  // namespace

double task_seconds(const Cost& cost, const Pace& pace) {
  const double transfer = transfer_seconds(cost.bytes, pace);
  const double work = cost.work > 0 ? cost.work : kNominalWork;
  // A device's slots share its link, and a distant cluster's devices share theirs.
  return std::max((work + kHandlingWork) / pace.speed + transfer,
                  real(pace.slots * std::max<std::int64_t>(pace.sharers, 1)) * transfer);
}

double reach_seconds(const Cost& cost, const Pace& pace) {
  return pace.round_trip + transfer_seconds(cost.shared_bytes, pace);
}

double finish_seconds(std::int64_t tasks, const Cost& cost, std::span<const Pace> crew) {
  struct Lane {
    double start, each, slots;
  };
  std::vector<Lane> lanes;
  double late = std::numeric_limits<double>::max();
  for (const Pace& pace : crew) {
    const Lane& lane = lanes.emplace_back(
        Lane{pace.wait + reach_seconds(cost, pace), task_seconds(cost, pace), real(pace.slots)});
    late = std::min(late, lane.start + lane.each * std::ceil(real(tasks) / lane.slots));
  }
  for (double early = 0; late - early > late * 1e-3;) {
    const double time = (early + late) / 2;
    double done = 0;
    for (const Lane& lane : lanes)
      done += lane.slots * std::floor(std::max(time - lane.start, 0.0) / lane.each);
    (done >= real(tasks) ? late : early) = time;
  }
  return late;
}

client::Outlook outlook_for(client::Outlook job, std::span<const Pace> crew) {
  static const Pace kNobody;
  job.slots = 0;
  job.speed = job.rate = job.slowest = 0;
  job.quickest = std::numeric_limits<double>::max();
  for (const Pace& pace : crew.empty() ? std::span(&kNobody, 1) : crew) {
    const double each = task_seconds(job.cost, pace);
    job.slots += pace.slots;
    job.speed += real(pace.slots) * pace.speed;
    job.rate += real(pace.slots) / each;
    job.slowest = std::max(job.slowest, each);
    if (const double first = each + reach_seconds(job.cost, pace); first < job.quickest) {
      job.quickest = first;
      job.quickest_device = pace.device;
    }
  }
  return job;
}

double seconds_left(const client::Outlook& outlook) {
  return std::max(real(outlook.tasks) / outlook.rate, outlook.quickest) +
         outlook.work_later / outlook.speed;
}

bool worth_telling(const client::Outlook& told, const client::Outlook& now) {
  const auto differ = [](double one, double other) {
    return one > other * kNoticeable || other > one * kNoticeable;
  };
  // The last tasks are all in hand, so their count changes nobody's mind.
  return differ(real(std::max(told.tasks, now.slots)), real(std::max(now.tasks, now.slots))) ||
         differ(told.cost.work, now.cost.work) || differ(told.rate, now.rate) ||
         differ(told.slowest, now.slowest) || differ(told.quickest, now.quickest);
}

namespace {

Split plan_for(const Workload& known, const client::Capacity& capacity) {
  const Planner planner(known, capacity.crew.empty() ? assumed_crew(capacity) : capacity.crew);
  const auto tasks_of = [&](double work) {
    return std::llround(std::clamp(std::floor(known.whole.work / real(known.stages) / work), 1.0,
                                   real(known.most_tasks)));
  };
  const std::int64_t short_enough =
      tasks_of(std::max(kLongestWork, kWorkPerOverhead * known.work_per_task));
  const std::int64_t most =
      std::min<std::int64_t>(tasks_of(kShortestWork), capacity.slots * kMostTasksPerSlot);
  const std::int64_t best = planner.quickest(1, most);
  const std::int64_t least = std::max(short_enough, std::min(capacity.min_tasks, known.most_tasks));
  if (best < least && least > short_enough)
    return {least, "as --tasks asks", planner.seconds(least)};
  if (best == 1 && least > 1) return {least, "to keep each task short", planner.seconds(least)};

  const client::Outlook alone = planner.as_one_task();
  if (best == 1) {
    const bool has_favourite = planner.slowest_alone() > 2 * alone.quickest + kShortestWork;
    return {1,
            "since a split would not be faster" +
                (has_favourite ? ", and it is best done on " + alone.quickest_device : ""),
            planner.seconds(1)};
  }
  const std::int64_t tasks = best < least ? planner.quickest(least, most) : best;
  return {tasks,
          fmt::format("to share among {} slots: about {}, against {} as one task", capacity.slots,
                      about(planner.seconds(tasks)), about(alone.quickest)),
          planner.seconds(tasks)};
}

/// What one cluster offers. Between stages the data stays with its coordinator, so about half as
/// much has to cross its link.
client::Capacity only(const std::string& cluster, client::Capacity capacity) {
  std::erase_if(capacity.crew, [&](const Pace& pace) { return pace.cluster != cluster; });
  capacity.slots = 0;
  for (Pace& pace : capacity.crew) {
    capacity.slots += pace.slots;
    if (pace.sharers > 0) pace.bandwidth *= 2;
  }
  return capacity;
}

}  // namespace

Split plan_split(const Workload& workload, const client::Capacity& capacity) {
  Workload known = workload;
  known.whole.work = std::max(known.whole.work, 1e-9);
  Split best = plan_for(known, capacity);
  std::set<std::string> clusters;
  for (const Pace& pace : capacity.crew) clusters.insert(pace.cluster);
  if (known.stages == 1 || clusters.size() < 2 || clusters.contains("") || best.tasks == 1)
    return best;

  // A stage waits for its last task, so the whole grid has to be clearly faster to be worth the
  // risk.
  best.seconds *= kWorthLeavingCluster;
  for (const std::string& cluster : clusters) {
    Split within = plan_for(known, only(cluster, capacity));
    if (within.seconds >= best.seconds) continue;
    best = {within.tasks, fmt::format("{}, kept in the cluster of {}", within.reason, cluster),
            within.seconds, cluster};
  }
  return best;
}

}  // namespace skep::jobs
