#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/fields.hpp"

namespace skep::sim {

/// A grid and its load. Times are in seconds, and a job's size is its time at speed 1.
/// docs/simulator.md describes each member, as a key of a scenario file.
struct Scenario {
  /// Each pair of these is one setting.
  std::vector<std::int64_t> workers{8};
  std::vector<double> interarrival{16};
  std::vector<std::string> policies{"bee", "whole", "split", "fine"};
  std::int64_t runs = 10;
  double duration = 3600;
  double warmup = 60;

  /// Workers take these in rotation.
  std::vector<double> speeds{2, 3, 1};
  std::vector<std::int64_t> slots{1};
  double rtt = 0;
  double megabits = 1000;
  std::int64_t spaces = 1;
  /// The mean stretches for which a worker is awake and asleep. 0 never sleeps.
  double awake = 0;
  double asleep = 0;

  /// Each job's size is drawn from these.
  std::vector<double> sizes{13.5, 27, 40.5};
  /// Jobs that arrive together, in one work-space.
  std::int64_t burst = 1;
  /// Arrivals are evenly spaced instead of random.
  bool regular = false;
  /// Tasks are up to this share longer or shorter than they say.
  double variation = 0;
  /// What a worker has to fetch once for each job.
  double shared_megabytes = 0;
  /// Composing takes this share of a result's work.
  double composing = 0;
  /// The least and the most multiple of its size at which a job is due.
  std::vector<double> due;

  SKEP_FIELDS(workers, interarrival, policies, runs, duration, warmup, speeds, slots, rtt, megabits,
              spaces, awake, asleep, sizes, burst, regular, variation, shared_megabytes, composing,
              due)

  /// Throws `wire::BadInput`, naming the member.
  void validate() const;
};

/// The built-in scenario of that name, or else the TOML file. Throws `wire::BadInput`.
Scenario load_scenario(const std::string& name);
/// With commas between them.
std::string scenario_names();

/// One setting of a scenario.
struct Setting {
  const Scenario& scenario;
  std::int64_t workers = 0;
  double interarrival = 0;

  [[nodiscard]] double speed_of(std::size_t worker) const {
    return scenario.speeds[worker % scenario.speeds.size()];
  }
  [[nodiscard]] std::int64_t slots_of(std::size_t worker) const {
    return scenario.slots[worker % scenario.slots.size()];
  }
};

struct Arrival {
  double time = 0;
  double size = 0;
  std::size_t space = 0;
  std::optional<double> deadline;
};

/// In order of time. Every policy meets the same jobs.
std::vector<Arrival> draw_arrivals(const Setting& setting, std::uint64_t seed);

}  // namespace skep::sim
