#pragma once

#include <functional>

#include "sim/scenario.hpp"

namespace skep::sim {

/// How one policy did in one setting, over all the runs.
struct Figures {
  std::string policy;
  /// The mean size of a job, over the mean turnaround.
  double speedup = 0;
  double turnaround = 0;
  double longest_turnaround = 0;
  /// Summed over a run's jobs, if they have due times.
  std::optional<double> lateness;
  SKEP_FIELDS(policy, speedup, turnaround, longest_turnaround, lateness)
};

struct Findings {
  std::int64_t workers = 0;
  double interarrival = 0;
  std::int64_t jobs = 0;
  /// Of shortest-remaining-work-first on one machine with the pooled speed, plus four round trips.
  double bound_speedup = 0;
  /// In the order of the scenario's policies.
  std::vector<Figures> arms;
  SKEP_FIELDS(workers, interarrival, jobs, bound_speedup, arms)
};

/// Told how many runs there are in all, after each. It may throw, to stop them.
using RunDone = std::function<void(std::int64_t total)>;

/// Runs each setting under each policy, on all cores. The same seed gives the same findings.
/// Throws `wire::BadInput`.
std::vector<Findings> run_experiment(const Scenario& scenario, std::uint64_t seed,
                                     const RunDone& progress = {});

/// The turnarounds under the bound.
std::vector<double> bound_turnarounds(const Setting& setting, const std::vector<Arrival>& arrivals);

}  // namespace skep::sim
