#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "wire/time.hpp"

namespace skep::roles {

/// The system's own batteries, taken together.
struct Battery {
  bool discharging = false;
  /// From 0 to 1, if it can be read.
  std::optional<double> charge;
  /// It is plugged in, and says that it discharges all the same.
  bool losing = false;
};

/// A device at one moment.
struct Reading {
  /// The share of their time that tasks may run for, where a low priority is not enough.
  double task_share = 1;
  /// Within any container's limits.
  std::int64_t cores = 1;
  std::int64_t memory = 0;
  std::int64_t free_memory = 0;
  /// Free, on the disk that holds the home.
  std::int64_t storage = 0;
  /// Of the fastest link that is up, in Mbit/s.
  double bandwidth = 100;
  /// Of one core, against the reference machine of the calibration. A probe leaves it at 1.
  double speed = 1;
  /// As `uname -m` prints it.
  std::string arch;

  std::optional<Battery> battery;
  /// The hottest sensor, in degrees Celsius.
  std::optional<double> temperature;
  /// Cores that other work than Skep's has kept busy lately.
  double owner_cores = 0;
  /// Local time.
  int minute_of_day = 0;
  /// The owner has run `skep pause`.
  bool paused = false;
  /// All the time that the machine has spent asleep since it started.
  wire::Duration slept{};
};

class Probe {
 public:
  virtual ~Probe() = default;
  /// What cannot be read is left at its default.
  virtual Reading read() = 0;
};

/// The file in a home whose presence is the owner's pause.
inline constexpr std::string_view kPauseFile = "paused";

/// Reads /proc, and /sys or whatever $SKEP_SYSFS names.
std::unique_ptr<Probe> make_probe(const std::string& home);

}  // namespace skep::roles
