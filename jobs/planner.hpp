#pragma once

#include <limits>
#include <span>

#include "client/work.hpp"

// The cost model, and the planner that decides by it how many ways to split a job.

namespace skep::jobs {

/// A task whose work is not known is taken to have this much.
inline constexpr double kNominalWork = 1;

/// The time that a task keeps a slot, once the device has the inputs that tasks share.
double task_seconds(const client::Cost& cost, const client::Pace& pace);
/// The time that those take to get there.
double reach_seconds(const client::Cost& cost, const client::Pace& pace);
/// When the last of some equal tasks ends, if each goes where it ends soonest.
double finish_seconds(std::int64_t tasks, const client::Cost& cost,
                      std::span<const client::Pace> crew);

/// Fills in all that follows from the crew.
client::Outlook outlook_for(client::Outlook job, std::span<const client::Pace> crew);
/// How long the job would take from now, with the crew to itself.
double seconds_left(const client::Outlook& outlook);
/// Executers hear of an outlook's changes no more often than this.
inline constexpr wire::Duration kOutlookInterval = std::chrono::milliseconds(50);
/// Whether executers should hear of a change. Each telling costs them all a message.
bool worth_telling(const client::Outlook& told, const client::Outlook& now);

/// A job, before it is split.
struct Workload {
  /// As one task.
  client::Cost whole;
  /// The work that each further task adds.
  double work_per_task = 0;
  /// Splitting at all makes this many stages, which share the work and each move all the bytes.
  std::int64_t stages = 1;
  std::int64_t most_tasks = std::numeric_limits<std::int32_t>::max();
};

struct Split {
  /// In each stage.
  std::int64_t tasks = 1;
  /// As words that follow a summary of the split.
  std::string reason;
  /// Predicted.
  double seconds = 0;
  /// The cluster to keep the job in, if its stages exchange data and that is faster.
  std::string cluster;
};

/// The split that is predicted to finish first, of those that have the tasks that the user asks for
/// and whose tasks are short enough to make way for other jobs.
Split plan_split(const Workload& workload, const client::Capacity& capacity);

}  // namespace skep::jobs
