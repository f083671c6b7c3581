#pragma once

// The kernel protocol: how a device has a kind's code run in another process. The parent sends an
// `Invocation`; the child answers with any number of `Said` and `Saved`, then one `Outcome`. Each
// message is MessagePack after its length, which is four bytes with the least first.

#include <csignal>

#include "jobs/kind.hpp"

namespace skep::jobs {

using client::Verdict;

/// The signal with which the parent asks for a checkpoint. The child answers with a `Saved`.
inline constexpr int kSaveSignal = SIGUSR1;

/// The child's ends of its two sockets.
inline constexpr int kInvocationDescriptor = 3;
inline constexpr int kOutcomeDescriptor = 4;

// There is one call for each method of `JobKind`. Each names what `Outcome::value` then holds.

/// A `Step`.
struct SplitCall {
  SKEP_TYPE(split)
  Order order;
  Capacity capacity;
  SKEP_FIELDS(order, capacity)
};

/// A list of `Task`: of the first indexes only, if those are enough to fill a batch.
struct TasksCall {
  SKEP_TYPE(tasks)
  Order order;
  Stage stage;
  std::vector<std::int64_t> indexes;
  SKEP_FIELDS(order, stage, indexes)
};

/// The result's value.
struct ExecuteCall {
  SKEP_TYPE(execute)
  wire::Value args;
  SKEP_FIELDS(args)
};

/// What is wrong, or nil.
struct CheckCall {
  SKEP_TYPE(check)
  wire::Value args;
  wire::Value value;
  std::size_t outputs = 0;
  SKEP_FIELDS(args, value, outputs)
};

/// The `Step`, carried further.
struct ComposeCall {
  SKEP_TYPE(compose)
  Order order;
  std::vector<Result> results;
  std::vector<std::int64_t> ended;
  Step step;
  SKEP_FIELDS(order, results, ended, step)
};

/// What a kernel program says of itself.
struct Description {
  /// The version of each kind's tasks.
  std::map<std::string, std::int64_t> kinds;
  /// The paths of the shared libraries that are part of its build.
  std::vector<wire::Bytes> libraries;
  SKEP_FIELDS(kinds, libraries)
};

struct Invocation {
  /// Empty asks for the program's `Description`.
  std::string kind;
  std::variant<SplitCall, TasksCall, ExecuteCall, CheckCall, ComposeCall> call;
  std::vector<wire::Content> inputs;
  /// The call is ended if its processes together come to hold more than this.
  std::optional<std::int64_t> memory_cap;
  /// Passing the cap shows that this device is too small, not that the task is at fault.
  bool cap_is_lack = false;
  /// How many of the device's slots it has.
  std::int64_t slots = 1;
  std::optional<wire::Content> checkpoint;
  /// The runner sets these, for `Context`.
  wire::Bytes scratch;
  wire::Bytes workshop;
  /// Unless it is empty, a program of any other build refuses the call.
  std::string build;
  /// For the runner alone: a process serves only calls with the same owner.
  std::string owner;
  SKEP_TERSE
  SKEP_FIELDS(kind, call, inputs, memory_cap, cap_is_lack, slots, checkpoint, scratch, workshop,
              build)
};

struct Said {
  SKEP_TYPE(said)
  wire::Value news;
  /// Files to which it appends all that it prints. They are kept if it is stopped with its job.
  std::vector<wire::Bytes> logs;
  SKEP_FIELDS(news, logs)
};

struct Saved {
  SKEP_TYPE(saved)
  /// Absent if there is no newer state.
  std::optional<wire::Content> state;
  /// This answers the parent's signal.
  bool asked = false;
  SKEP_FIELDS(state, asked)
};

struct Outcome {
  SKEP_TYPE(outcome)
  Verdict verdict = Verdict::done;
  /// What went wrong. With `Verdict::done`, it makes the result a failed one.
  std::string failure;
  wire::Value value;
  /// Files among these are the receiver's to move or remove.
  std::vector<wire::Content> outputs;
  /// Of a check: see `Context::doubt`.
  bool doubted = false;
  /// It took its inputs only as copies, each of which was checked as it was made. Otherwise the
  /// device has to confirm that they stayed intact.
  bool copied_inputs = false;
  /// Of a user's program.
  std::string build;
  SKEP_TERSE
  SKEP_FIELDS(verdict, failure, value, outputs, doubted, copied_inputs, build)
};

using KernelMessage = std::variant<Said, Saved, Outcome>;

/// A full disk is the device's lack, bad input is the job's fault, and the rest are strikes.
Outcome outcome_of(const wire::Error& error);

/// Makes the call, and turns whatever it throws into a verdict.
Outcome perform(JobKind& kind, Invocation invocation, const Line& line);

std::string frame_of(const wire::Value& message);
/// Removes and returns the first message in `buffer`, if all of it is there.
std::optional<wire::Value> take_frame(std::string& buffer);

}  // namespace skep::jobs
