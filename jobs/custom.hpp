#pragma once

// What a user's kernel program and the composer's conductors say to each other.
//
// The order's arguments are a map of the members of the user's struct. All data is MessagePack.

#include "wire/content.hpp"

namespace skep::jobs::custom {

inline constexpr std::int64_t kMostTasks = 1'000'000;
inline constexpr std::int64_t kMostProcesses = 256;

/// What `split` decides: the number of tasks, or of processes.
struct Plan {
  std::int64_t count = 0;
  SKEP_FIELDS(count)
};

enum class Phase {
  /// The letters are none. The value is a `Ran`, and the one output has the results, one after
  /// another.
  execute,
  /// The letters are a `Parcel` of the process's state, if `has_state`, then one from each sender.
  /// The value is a `Barrier`.
  superstep,
  /// The letters are those outputs in order, or a `Parcel` with the state of each process that has
  /// one.
  /// The value is an `Answer`, and the one output its data.
  compose,
};

constexpr auto names(Phase /*tag*/) {
  return std::to_array<std::string_view>({"execute", "superstep", "compose"});
}

/// A task's arguments. Its inputs are `files` of the order's, and then its letters.
struct Call {
  Phase phase = Phase::execute;
  wire::Value args;
  std::size_t files = 0;
  /// Of the task, or of the process.
  std::int64_t index = 0;
  std::int64_t count = 0;
  std::int64_t superstep = 0;
  bool has_state = false;
  /// Unless 0, this many tasks from `index` on are to run, or as many of them as are quickly done.
  std::int64_t bundle = 0;
  SKEP_TERSE
  SKEP_FIELDS(phase, args, files, index, count, superstep, has_state, bundle)
};

/// How many tasks a call has run, and the time that they took in all.
struct Ran {
  std::int64_t tasks = 1;
  double seconds = 0;
  SKEP_TERSE
  SKEP_FIELDS(tasks, seconds)
};

/// One process's state, or all its messages to one other.
struct Parcel {
  std::int64_t from = 0;
  wire::List items;
  SKEP_FIELDS(from, items)
};

/// How a process's superstep ended. The first output holds its parcels of messages, one after
/// another. A second one, if its state has changed, is the parcel of that.
struct Barrier {
  bool finished = false;
  /// For each of those parcels.
  std::vector<std::int64_t> receivers;
  std::vector<std::int64_t> sizes;
  SKEP_FIELDS(finished, receivers, sizes)
};

/// The value of the answer's one part, whose one piece is the data.
struct Answer {
  /// The data is a string's or bytes' own, and not MessagePack.
  bool raw = false;
  SKEP_FIELDS(raw)
};

}  // namespace skep::jobs::custom
