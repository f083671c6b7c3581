#include "sim/experiment.hpp"

#include <atomic>
#include <future>
#include <map>
#include <numeric>
#include <thread>

#include "sim/hive.hpp"
#include "wire/loop.hpp"

namespace skep::sim {
namespace {

constexpr double kBoundRoundTrips = 4;

/// Of the jobs that came after the warm-up.
struct Sums {
  std::int64_t jobs = 0;
  double turnaround = 0;
  double longest = 0;
  double lateness = 0;

  Sums& operator+=(const Sums& more) {
    return *this = {jobs + more.jobs, turnaround + more.turnaround, std::max(longest, more.longest),
                    lateness + more.lateness};
  }
};

/// One run of one setting. Without an arm, it is the bound's.
struct Trial {
  Setting setting;
  const Arm* arm = nullptr;
  std::uint64_t seed = 0;
  Sums sums;

  void run() {
    const std::vector<Arrival> arrivals = draw_arrivals(setting, seed);
    const std::vector<double> times = arm != nullptr ? Hive(setting, *arm, arrivals, ~seed).run()
                                                     : bound_turnarounds(setting, arrivals);
    for (std::size_t job = 0; job < arrivals.size(); ++job) {
      if (arrivals[job].time < setting.scenario.warmup) continue;
      sums += {1, times[job], times[job],
               std::max(times[job] - arrivals[job].deadline.value_or(times[job]), 0.0)};
    }
  }
};

void run_all(std::vector<Trial>& trials, const RunDone& progress) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    const auto stop_others = wire::on_drop([&] { next = trials.size(); });
    for (std::size_t trial = next++; trial < trials.size(); trial = next++) {
      trials[trial].run();
      if (progress) progress(std::ssize(trials));
    }
  };
  std::vector<std::future<void>> threads(std::max(std::thread::hardware_concurrency(), 1U));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
}

}  // namespace

std::vector<double> bound_turnarounds(const Setting& setting,
                                      const std::vector<Arrival>& arrivals) {
  double pooled = 0;
  for (std::size_t worker = 0; worker < static_cast<std::size_t>(setting.workers); ++worker) {
    pooled += setting.speed_of(worker) * static_cast<double>(setting.slots_of(worker));
  }
  std::vector<double> turnarounds(arrivals.size());
  // Each open job, by the time that it still needs.
  std::multimap<double, std::size_t> open;
  double now = 0;
  for (std::size_t next = 0; next <= arrivals.size(); ++next) {
    const double until =
        next < arrivals.size() ? arrivals[next].time : std::numeric_limits<double>::infinity();
    while (!open.empty() && now < until) {
      const auto [needs, job] = *open.begin();
      open.erase(open.begin());
      if (now + needs > until) open.emplace(now + needs - until, job);
      now += needs;
      turnarounds[job] = now - arrivals[job].time + kBoundRoundTrips * setting.scenario.rtt;
    }
    now = until;
    if (next < arrivals.size()) open.emplace(arrivals[next].size / pooled, next);
  }
  return turnarounds;
}

std::vector<Findings> run_experiment(const Scenario& scenario, std::uint64_t seed,
                                     const RunDone& progress) {
  scenario.validate();
  if (scenario.policies.empty()) throw wire::BadInput("a scenario needs a policy");
  std::vector<Arm> arms;
  arms.reserve(scenario.policies.size());
  for (const std::string& name : scenario.policies) arms.push_back(arm_named(name));

  std::vector<Trial> trials;
  for (const std::int64_t workers : scenario.workers) {
    for (const double interarrival : scenario.interarrival) {
      for (std::size_t arm = 0; arm <= arms.size(); ++arm) {
        Chance seeds(seed);
        for (std::int64_t run = 0; run < scenario.runs; ++run) {
          trials.push_back({{scenario, workers, interarrival},
                            arm == 0 ? nullptr : &arms[arm - 1],
                            seeds.seed()});
        }
      }
    }
  }
  run_all(trials, progress);

  const double mean_size = std::reduce(scenario.sizes.begin(), scenario.sizes.end()) /
                           static_cast<double>(scenario.sizes.size());
  std::vector<Findings> findings;
  for (auto trial = trials.begin(); trial != trials.end();) {
    const Trial& first = *trial;
    Sums sums;
    for (std::int64_t run = 0; run < scenario.runs; ++run) sums += (trial++)->sums;
    if (sums.jobs == 0)
      throw wire::BadInput("no job arrives after the warm-up; lower the interarrival time");
    const double turnaround = sums.turnaround / static_cast<double>(sums.jobs);
    if (first.arm == nullptr) {
      findings.push_back(
          {first.setting.workers, first.setting.interarrival, sums.jobs, mean_size / turnaround});
      continue;
    }
    Figures& figures = findings.back().arms.emplace_back(
        Figures{first.arm->name, mean_size / turnaround, turnaround, sums.longest});
    if (!scenario.due.empty())
      figures.lateness = sums.lateness / static_cast<double>(scenario.runs);
  }
  return findings;
}

}  // namespace skep::sim
