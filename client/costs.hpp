#pragma once

#include <map>
#include <string>
#include <vector>

#include "wire/fields.hpp"

// The quantities of the cost model. Work is seconds on a core of speed 1, which is a desktop's.

namespace skep::client {

/// What one task takes.
struct Cost {
  /// 0 if that is not known beforehand.
  double work = 0;
  /// Its own inputs and outputs, and the inputs that all of its stage's tasks share.
  std::int64_t bytes = 0;
  std::int64_t shared_bytes = 0;
  SKEP_FIELDS(work, bytes, shared_bytes)
};

/// How fast one device gets through one job's tasks. Times are in seconds.
struct Pace {
  std::string device;
  std::int64_t slots = 1;
  /// Of one slot.
  double speed = 1;
  /// Bytes a second. 0 if it reads the job's blobs in place.
  double bandwidth = 0;
  double round_trip = 0;
  /// How long a task can expect to queue there.
  double wait = 0;
  std::string cluster;
  /// If the job's blobs are in another cluster: how many devices share the link to that. Otherwise
  /// 0.
  std::int64_t sharers = 0;
  SKEP_FIELDS(device, slots, speed, bandwidth, round_trip, wait, cluster, sharers)
};

/// What a device has measured of itself.
struct Performance {
  /// Of one slot: at each kind that it has calibrated or run, and at any other.
  std::map<std::string, double> speeds;
  double speed = 1;
  double bandwidth = 100e6;
  double round_trip = 0;
  double wait = 0;
  SKEP_FIELDS(speeds, speed, bandwidth, round_trip, wait)

  [[nodiscard]] double speed_at(const std::string& kind) const {
    const auto found = speeds.find(kind);
    return found == speeds.end() ? speed : found->second;
  }
};

/// What is left of a job, and how the devices that can run it would get through that.
struct Outlook {
  /// The unfinished tasks of the open stages that have an end, and the cost of a typical one.
  std::int64_t tasks = 0;
  Cost cost;
  /// The work in the stages to come.
  double work_later = 0;
  /// A stage goes on until it finds something.
  bool searching = false;
  /// All the devices together: their slots, their pooled speed, and their tasks a second.
  std::int64_t slots = 1;
  double speed = 1;
  double rate = 1;
  /// Seconds for one task on the quickest device and on the slowest.
  double quickest = 0;
  double slowest = 0;
  std::string quickest_device;
  /// The share of those devices' memory that the job would fill, if it had them to itself.
  double memory_share = 0;
  SKEP_FIELDS(tasks, cost, work_later, searching, slots, speed, rate, quickest, slowest,
              quickest_device, memory_share)
};

}  // namespace skep::client
