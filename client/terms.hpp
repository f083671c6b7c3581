#pragma once

#include <algorithm>

#include "wire/fields.hpp"
#include "wire/limits.hpp"

namespace skep::client {

/// Where a job's tasks can run, and what each takes there.
struct Needs {
  /// The version of the kind's tasks. A device runs those up to the version that it has.
  std::int64_t kind_version = 1;
  /// Slots for each task. 0 is all that the device has.
  std::int64_t slots = 1;
  std::int64_t memory = 0;
  /// As `uname -m` prints it. Empty is any.
  std::string arch;
  /// Only these devices. Empty is any.
  std::vector<std::string> on;
  /// Guests may run them too, and so see their data.
  bool guests = false;
  /// The one build of a user's program that may run them. The composer sets it.
  std::string build;
  SKEP_FIELDS(kind_version, slots, memory, arch, on, guests, build)
};

inline constexpr std::int64_t kMostTasksAsked = 1'000'000;
inline constexpr std::int64_t kHighestPriority = 1000;

inline constexpr wire::Duration kUsualTaskTimeout = std::chrono::hours(1);

/// How a job is to be run, whatever its kind.
struct Terms {
  Needs needs;
  /// Split at least this many ways where the input allows.
  std::int64_t min_tasks = 1;
  /// Higher goes first.
  std::int64_t priority = 0;
  /// Cancel the job if it has not ended this long after it was posted or retried.
  std::optional<wire::Duration> timeout;
  /// When it is due, counted in the same way. It is scheduled to meet that, and goes on if it does
  /// not.
  std::optional<wire::Duration> deadline;
  /// An idle, faster device may run a second copy of a straggling task. Absent is yes, except for
  /// commands.
  std::optional<bool> spares;
  /// A call of the kind's code has hung if it neither ends nor saves a checkpoint for this long.
  /// Absent is `kUsualTaskTimeout` for a user's kind, and no limit for Skep's own.
  std::optional<wire::Duration> task_timeout;
  /// How long it is kept once it has ended. Absent is until `kRetention` after it is fetched.
  std::optional<wire::Duration> keep;
  SKEP_FIELDS(needs, min_tasks, priority, timeout, deadline, spares, task_timeout, keep)

  /// With each duration cut to a century, so that it can be added to a time.
  [[nodiscard]] Terms bounded() const {
    Terms cut = *this;
    for (auto* duration : {&cut.timeout, &cut.deadline, &cut.task_timeout, &cut.keep}) {
      if (*duration)
        *duration = std::clamp(**duration, wire::Duration::zero(), wire::limits::kLongest);
    }
    return cut;
  }
};

enum class JobState { queued, running, done, failed, cancelled };

constexpr auto names(JobState /*tag*/) {
  return std::to_array<std::string_view>({"queued", "running", "done", "failed", "cancelled"});
}

/// A final state never changes, except by a retry.
constexpr bool is_final(JobState state) { return state >= JobState::done; }

/// `done` counts only the tasks that succeeded. `total` grows as stages open.
struct TaskCounts {
  std::int64_t total = 0;
  std::int64_t done = 0;
  std::int64_t failed = 0;
  SKEP_FIELDS(total, done, failed)
};

}  // namespace skep::client
