#pragma once

#include <span>

#include "client/work.hpp"
#include "jobs/context.hpp"

namespace skep::jobs {

using client::Capacity;
using client::Checking;
using client::Order;
using client::Part;
using client::Result;
using client::Stage;
using client::Step;
using client::Task;

/// Thrown by kind code when this device lacks something that another may have, such as a program.
/// The device is left out of the job, and the task gets no strike.
class Unable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One kind of job. Its methods run in kernel processes on any device, any number of times, so
/// they keep nothing between calls except caches.
///
/// A method that throws `wire::BadInput` fails the job at once, as bad input. Any other exception,
/// like a crash, is a strike; three fail the task.
class JobKind {
 public:
  virtual ~JobKind() = default;

  /// Plans the job: opens its first stages in `step`. It reads no input data.
  virtual void split(const Order& order, const Capacity& capacity, Step& step) = 0;

  /// Task `index` of a stage. The same arguments must give the same task on every device.
  /// The inputs of `context` are the stage's sources.
  virtual Task task(const Order& order, const Stage& stage, std::int64_t index,
                    Context& context) = 0;

  /// Runs one task. Returns the result's value; bulk data goes to `context.add_output`.
  virtual wire::Value execute(const wire::Value& args, Context& context) = 0;

  /// Says what is wrong with a result, or nothing. It must never reject a right one.
  /// The inputs of `context` are the task's inputs, followed by the result's `outputs` outputs.
  virtual std::optional<std::string> check(const wire::Value& /*args*/,
                                           const wire::Value& /*value*/, std::size_t /*outputs*/,
                                           Context& /*context*/) {
    return std::nullopt;
  }

  /// Folds newly accepted results, in no particular order, into `step.state`. Each task is
  /// composed exactly once. `ended` lists the stages whose last task is among `results`.
  /// `results` may go on past one that makes this call close its stage.
  virtual void compose(const Order& order, std::span<const Result> results,
                       std::span<const std::int64_t> ended, Step& step) = 0;
};

}  // namespace skep::jobs
