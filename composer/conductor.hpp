#pragma once

// A conductor does for a user's kind what a built-in one does for itself: it makes the tasks and
// folds their results. It is Skep's own code and reads no data, so it runs within the composer.

#include <span>

#include "client/job_tuples.hpp"
#include "jobs/custom.hpp"

namespace skep::composer {

/// It has no state but that in the step. Each method throws `wire::BadInput` if the user's program
/// has said something impossible.
class Conductor {
 public:
  struct Job {
    const client::Order& order;
    const client::Capacity& capacity;
    /// The same for every run of it, and for no other job.
    std::string uid;
    /// With the results in hand already settled. Those that have just ended are still here.
    std::span<const client::StageProgress> stages;
  };

  virtual ~Conductor() = default;

  /// Opens the first stage.
  virtual void begin(const Job& job, const jobs::custom::Plan& plan, client::Step& step) const = 0;
  [[nodiscard]] virtual std::vector<client::Task> tasks(
      const client::Order& order, const client::Stage& stage,
      std::span<const std::int64_t> indexes) const = 0;
  /// A task as the kind's author knows it.
  [[nodiscard]] virtual std::string name_of(const client::Stage& stage,
                                            std::int64_t index) const = 0;
  /// As `JobKind::compose`.
  virtual void compose(const Job& job, std::span<const client::Result> results, bool stage_ended,
                       client::Step& step) const = 0;
};

/// Independent tasks, and then one that composes their results.
const Conductor& task_conductor();
/// A stage for each superstep, and then one task that composes the processes' states.
const Conductor& superstep_conductor();

/// Null for `Conducting::own`.
inline const Conductor* conductor_for(client::Conducting conducting) {
  if (conducting == client::Conducting::own) return nullptr;
  return conducting == client::Conducting::tasks ? &task_conductor() : &superstep_conductor();
}

/// The answer, from the result of the task that composed it.
inline client::Part answer_in(const client::Result& result) {
  return {result.value, result.outputs};
}

}  // namespace skep::composer
