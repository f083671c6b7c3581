#pragma once

// What a job is made of, as its kind sees it. These structs travel inside Skep's own tuples.

#include "client/costs.hpp"
#include "wire/content.hpp"

namespace skep::client {

/// What was asked for. It never changes once posted.
struct Order {
  std::string kind;
  wire::Value args;
  std::vector<wire::Piece> inputs;
  SKEP_FIELDS(kind, args, inputs)
};

/// How many of a stage's results the composer has checked. A private grid checks none.
enum class Checking {
  none,
  sample,  ///< For checks that cost about as much as the work.
  all,
};

constexpr auto names(Checking /*tag*/) {
  return std::to_array<std::string_view>({"none", "sample", "all"});
}

/// A set of independent tasks, numbered from 0. Several stages of a job may be open at once.
struct Stage {
  /// From 1 up, in the order of opening. Stage 0 is the one task that splits the job.
  std::int64_t number = 0;
  /// Whatever the kind needs to make each task. It is rewritten with the record: keep it small.
  wire::Value plan;
  /// How many tasks there are. A search that goes on until it is closed has no count.
  std::optional<std::int64_t> tasks;
  /// At most this many unfinished tasks are on offer at a time.
  std::int64_t window = 1024;
  Checking checking = Checking::none;
  /// Data that the kind reads to make the tasks, such as a long list of items.
  std::vector<wire::Piece> sources;
  /// A task that fails for good is composed as a failed result, and the others go on.
  /// Otherwise it ends the job at once.
  bool tolerant = false;
  /// Of a typical task. Without its work, scheduling goes by the tasks that have ended.
  Cost cost;
  /// Above 1, each of its tasks is a bundle of up to this many of a user's.
  std::int64_t width = 1;
  /// Its tasks are already in the job's total, as they were an earlier stage's.
  bool counted = false;
  SKEP_FIELDS(number, plan, tasks, window, checking, sources, tolerant, cost, width, counted)
};

struct Task {
  wire::Value args;
  /// Fetched before the task starts. Each is cached, so shared inputs should be equal pieces.
  std::vector<wire::Piece> inputs;
  /// The letters in these boxes follow the inputs, by rank. There must be `letters` of them.
  std::vector<std::string> boxes;
  std::int64_t letters = 0;
  /// Only this device may take the task, for as long as `reserved`.
  std::string device;
  wire::Duration reserved{};
  /// It is given up after `kPatienceForBundle`.
  bool bundle = false;
  SKEP_TERSE
  SKEP_FIELDS(args, inputs, boxes, letters, device, reserved, bundle)
};

/// A bundle saves no checkpoint, and a long task in it would hold back the others.
inline constexpr wire::Duration kPatienceForBundle = std::chrono::seconds(2);

/// Data for a task of a later stage. It is a tuple of its own, so the record does not grow with it.
struct Letter {
  SKEP_TYPE(letter)
  std::string box;
  std::int64_t rank = 0;
  wire::Piece data;
  SKEP_FIELDS(box, rank, data)
};

struct Result {
  std::int64_t stage = 0;
  std::int64_t task = 0;
  /// The name of the device that ran it.
  std::string device;
  wire::Value value;
  std::vector<wire::Piece> outputs;
  /// Why the task failed, or empty.
  std::string failure;
  /// How long the kind's code ran.
  double seconds = 0;
  SKEP_TERSE
  SKEP_FIELDS(stage, task, device, value, outputs, failure, seconds)
};

/// How an attempt at a task, or any other call of a kind's code, ended.
enum class Verdict {
  done,
  crashed,    ///< A strike.
  bad_input,  ///< It fails the job.
  unable,     ///< The device lacks something, and is left out of the job.
  died,       ///< The device found, on starting, that it had died during the attempt.
};

constexpr auto names(Verdict /*tag*/) {
  return std::to_array<std::string_view>({"done", "crashed", "bad_input", "unable", "died"});
}

/// A job's answer is a sequence of parts, which clients can read while it grows.
struct Part {
  wire::Value value;
  std::vector<wire::Piece> pieces;
  /// How often the job had been retried when this was written. The composer sets it.
  std::int64_t round = 0;
  SKEP_FIELDS(value, pieces, round)
};

/// What a split has to work with.
struct Capacity {
  /// Slots and devices that are online and can run this job. At least 1.
  std::int64_t slots = 1;
  std::int64_t devices = 1;
  /// Bytes that one task may use, inputs and outputs included, on the smallest of them.
  std::int64_t task_memory = 1 << 30;
  /// Split at least this many ways where the input allows.
  std::int64_t min_tasks = 1;
  /// Every slot reads the server's files in place, so sharing an input costs nothing.
  bool shared_files = false;
  /// Each of those devices, for the planner.
  std::vector<Pace> crew;
  /// Their memory for tasks, in all.
  std::int64_t memory = 0;
  SKEP_FIELDS(slots, devices, task_memory, min_tasks, shared_files, crew, memory)
};

/// Who makes a job's tasks and composes their results. A user's kind leaves that to one of the
/// composer's conductors, so a composer never needs a user's code.
enum class Conducting { own, tasks, supersteps };

constexpr auto names(Conducting /*tag*/) {
  return std::to_array<std::string_view>({"own", "tasks", "supersteps"});
}

/// What `split` and `compose` decide. It takes effect atomically, and exactly once.
/// The job is done when no stage is left open.
struct Step {
  /// The kind's own memory, handed to the next `compose`. It is rewritten with the record, so it
  /// should stay well under 1 MiB. Blobs that it names are kept.
  wire::Value state;
  std::vector<Stage> opened;
  /// Stages to end early. Their running tasks are stopped and their late results dropped.
  std::vector<std::int64_t> closed;
  /// Appended to the answer. Each is one tuple.
  std::vector<Part> parts;
  /// How the work is split, in a few words for `skep status`. Empty keeps the last one.
  std::string summary;
  /// The number that the next stage gets.
  std::int64_t next_stage = 1;
  /// The work in the stages that are yet to be opened, as far as it is known.
  double work_later = 0;
  /// From `split`: only this cluster is to do the job, for as long as it can.
  std::string cluster;
  /// From `split`. With a conductor, it opens no stage, and `state` is a `jobs::custom::Plan`.
  Conducting conducting = Conducting::own;
  /// Boxes to empty, and then letters to post.
  std::vector<std::string> emptied;
  std::vector<Letter> letters;
  /// Stages that keep only the tasks which may be on offer already. The rest stay in the total.
  std::vector<std::int64_t> curtailed;
  SKEP_FIELDS(state, opened, closed, parts, summary, next_stage, work_later, cluster, conducting,
              emptied, letters, curtailed)

  /// Opens `stage`, which has at least one task, and returns its number.
  std::int64_t open(Stage stage) {
    stage.number = next_stage++;
    return opened.emplace_back(std::move(stage)).number;
  }
};

}  // namespace skep::client
