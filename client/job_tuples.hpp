#pragma once

// The tuples that make up a job. docs/architecture.md tells who writes each, and when.

#include "client/grid_tuples.hpp"
#include "client/terms.hpp"
#include "client/work.hpp"

namespace skep::client {

/// In a result-space: each `Record`, under its job's id.
inline const std::string kJobsSpace = "skep.jobs";
/// In a result-space: a `Ticket` for each run that is not yet cleared away.
inline const std::string kTicketsSpace = "skep.tickets";
/// In a work-space: a `Patch` for each run that has tasks there.
inline const std::string kPatchesSpace = "skep.patches";
/// On the root: a copy of each patch that guests may work on, once its job has been split.
inline const std::string kGuestPatchesSpace = "skep.guest_patches";

/// On the root: each `Advert`, under its run's key.
inline const std::string kAdvertsSpace = "skep.adverts";
/// In a result-space: each `Pile`, under its run's key.
inline const std::string kPilesSpace = "skep.piles";

/// Each is followed by a run's key.
inline const std::string kTaskSpacePrefix = "skep.tasks.";
inline const std::string kReportSpacePrefix = "skep.reports.";

/// While a server has a tuple under this key in `kJobsSpace`, it takes no new jobs.
inline const std::string kLeavingKey = "(leaving)";

/// The kind that runs users' own commands.
inline const std::string kCommandKind = "run";

/// False for a kind that a user has written.
bool is_built_in(std::string_view kind);

/// How long a troubled task waits for a device that has not tried it.
inline constexpr wire::Duration kWaitForUntried = std::chrono::seconds(3);
/// A job is kept this long after its answer is first fetched, unless its terms say otherwise.
inline constexpr wire::Duration kRetention = std::chrono::days(30);

/// The stage whose one task splits the job.
inline constexpr std::int64_t kSplitStage = 0;

/// One run of a job. A retry starts another, with spaces of its own, so that nothing left over
/// from one run can reach the next.
struct Run {
  std::string job;
  /// Tells this job from a removed one that had the same id.
  std::string uid;
  std::int64_t round = 0;
  /// The servers with the job's result-space and work-space. The first also has all its blobs.
  wire::ServerId results{};
  wire::ServerId work{};
  /// The job's age when this run began.
  wire::Duration started{};
  /// It goes on from a run on a server that has left the grid.
  bool moved = false;
  SKEP_FIELDS(job, uid, round, results, work, started, moved)

  [[nodiscard]] bool is(const Run& other) const {
    return uid == other.uid && round == other.round && moved == other.moved;
  }
  [[nodiscard]] std::string key() const {
    return uid + "." + std::to_string(round) + (moved ? "m" : "");
  }
  /// `Posted`, `Hold`, `Answer`, `Failures`, `Letter`, `Checkpoint`, `Spare` and `News`. It
  /// outlives the run.
  [[nodiscard]] std::string job_space() const { return "skep.job." + uid; }
  /// `Report`.
  [[nodiscard]] std::string report_space() const { return kReportSpacePrefix + key(); }
  /// `Offer`.
  [[nodiscard]] std::string task_space() const { return kTaskSpacePrefix + key(); }
};

/// What has gone wrong with one unfinished task.
struct Trouble {
  std::int64_t task = 0;
  /// Rises with each strike, so that no attempt is counted twice.
  std::int64_t generation = 0;
  std::int64_t strikes = 0;
  /// How often a device died uncleanly while running it.
  std::int64_t deaths = 0;
  /// The devices that have struck out on it.
  std::vector<std::string> tried;
  /// It failed on this device, which had had no success in the job. It is now being tried on one
  /// that has, to tell a faulty task from a faulty device.
  std::string doubted;
  std::string failure;
  SKEP_FIELDS(task, generation, strikes, deaths, tried, doubted, failure)
};

struct StageProgress {
  Stage stage;
  /// The tasks that have been composed, and those of them that failed.
  wire::RangeSet settled;
  wire::RangeSet failed;
  std::vector<Trouble> troubles;
  /// How many more have failed in this run. Those are listed in `Failures`.
  std::int64_t filed = 0;
  /// How many are in the `Failures` of earlier runs. They are taken out of `settled` a few at a
  /// time, to run again.
  std::int64_t to_redo = 0;
  SKEP_FIELDS(stage, settled, failed, troubles, filed, to_redo)

  /// How many tasks this run has no more to do with.
  [[nodiscard]] std::int64_t finished() const { return settled.size() - to_redo; }
};

/// Failed tasks that have been moved out of the record, which is written whole at every step and so
/// must stay small. Its label is its stage.
struct Failures {
  SKEP_TYPE(failures)
  std::int64_t stage = 0;
  wire::RangeSet tasks;
  SKEP_FIELDS(stage, tasks)
};

/// The one tuple that decides a job. It changes only under a guard on its version.
struct Record {
  SKEP_TYPE(job)
  Run run;
  std::string kind;
  std::string title;
  /// A hash of the order, by which a repeated posting is recognised.
  std::string fingerprint;
  Terms terms;

  JobState state = JobState::queued;
  /// Why it failed or was cancelled.
  std::string reason;
  bool bad_input = false;
  /// Raised by each composer that takes the job over.
  std::int64_t epoch = 0;
  std::string composer;
  /// Crashes of the kind's code in a composer since the job last moved.
  std::int64_t compose_strikes = 0;

  std::string summary;
  TaskCounts tasks;
  /// A stage goes on until it finds something, so the total says little.
  bool searching = false;
  /// How many tasks each device has done.
  std::map<std::string, std::int64_t> devices;
  /// The devices seen online and fit for the job, and why some turned out not to be.
  std::vector<std::string> candidates;
  std::map<std::string, std::string> excluded;
  /// The devices on which a task that may fail has succeeded.
  std::vector<std::string> proven;
  /// The devices last seen with another build of the kind's program.
  std::vector<std::string> other_builds;
  /// What its composer is waiting for, if anything.
  std::string waiting_for;
  /// From posting to the final state.
  std::optional<wire::Duration> took;
  /// Its answer has been delivered somewhere since it ended.
  bool fetched = false;
  /// The age at which it is predicted to end.
  std::optional<wire::Duration> expected;
  double work_later = 0;
  /// The cluster that it is kept in, if any.
  std::string cluster;

  Conducting conducting = Conducting::own;
  wire::Value kind_state;
  std::int64_t next_stage = 1;
  /// The open stages, and ended ones that have failed tasks for a retry to run.
  std::vector<StageProgress> stages;
  SKEP_FIELDS(run, kind, title, fingerprint, terms, state, reason, bad_input, epoch, composer,
              compose_strikes, summary, tasks, searching, devices, candidates, excluded, proven,
              other_builds, waiting_for, took, fetched, expected, work_later, cluster, conducting,
              kind_state, next_stage, stages)
};

/// Stands on the root in place of a record that is on another server, so that ids stay unique.
struct Forward {
  SKEP_TYPE(forward)
  wire::ServerId server{};
  std::string kind;
  std::string title;
  SKEP_FIELDS(server, kind, title)
};

/// Whoever holds the claim on it is the run's composer.
struct Ticket {
  SKEP_TYPE(ticket)
  Run run;
  /// It has been taken from a composer whose results piled up.
  bool relief = false;
  SKEP_FIELDS(run, relief)
};

/// A composer's call for help with a run. Whoever claims it writes the ticket anew. It is fleeting.
struct Pile {
  SKEP_TYPE(pile)
  Run run;
  std::string composer;
  SKEP_FIELDS(run, composer)
};

/// The job's order, under `kOrderKey`.
struct Posted {
  SKEP_TYPE(order)
  Order order;
  /// What its poster should know, such as a column that was left out.
  std::vector<std::string> notes;
  SKEP_FIELDS(order, notes)
};
inline const std::string kOrderKey = "order";

/// Keeps blobs that the job names only inside its data.
struct Hold {
  SKEP_TYPE(hold)
  std::vector<wire::BlobRef> blobs;
  SKEP_FIELDS(blobs)
};

struct Answer {
  SKEP_TYPE(part)
  Part part;
  SKEP_FIELDS(part)
};

/// A task's saved state, from which the next attempt resumes.
struct Checkpoint {
  SKEP_TYPE(checkpoint)
  std::int64_t stage = 0;
  std::int64_t task = 0;
  /// The claim under which it was saved. A later attempt has a higher one.
  wire::ClaimId attempt{};
  /// Rises within an attempt.
  std::int64_t sequence = 0;
  wire::Piece state;
  /// The SHA-256 of the state.
  std::string checksum;
  /// The server of that claim. Tasks move only to the result server, so its claims are the later.
  wire::ServerId server{};
  SKEP_FIELDS(stage, task, attempt, sequence, state, checksum, server)
};

/// What a running task has to say. It is fleeting, but for the last word of a task that was stopped
/// with its job. That has the task's `logs`, and stays.
struct News {
  SKEP_TYPE(news)
  std::int64_t stage = 0;
  std::int64_t task = 0;
  std::string device;
  wire::Value news;
  std::vector<wire::Piece> logs;
  SKEP_FIELDS(stage, task, device, news, logs)
};

/// The cluster and the device that give a job preference.
struct Placement {
  std::string cluster;
  std::string device;
  SKEP_FIELDS(cluster, device)
};

/// Tells executers that a run has tasks, and what they need.
struct Patch {
  SKEP_TYPE(patch)
  Run run;
  std::string kind;
  Terms terms;
  std::vector<std::string> excluded;
  /// The stages below `next_stage` that are not listed have ended.
  std::vector<std::int64_t> stages;
  std::int64_t next_stage = 1;
  /// So few tasks are left that reliable devices can take them all.
  bool ending = false;
  Outlook outlook;
  Placement placement;
  /// Of a coordinator's copy: the run that it relays.
  std::optional<Run> origin;
  /// Each task is reserved for a device, which claims it directly and takes all that it is given.
  bool reserved = false;
  SKEP_FIELDS(run, kind, terms, excluded, stages, next_stage, ending, outlook, placement, origin,
              reserved)

  [[nodiscard]] bool allows_spares() const {
    return terms.spares.value_or(kind != kCommandKind && !reserved);
  }
};

/// An executer's word that a patch is profitable and has work to spare. It is fleeting.
struct Advert {
  SKEP_TYPE(advert)
  std::string run;
  double profit = 0;
  SKEP_FIELDS(run, profit)
};

/// The right to run the one spare copy of a task. It is fleeting.
struct Spare {
  SKEP_TYPE(spare)
  std::string device;
  SKEP_FIELDS(device)
};

/// A task on offer. Its label is its stage, and its key is `task_key`.
struct Offer {
  SKEP_TYPE(task)
  std::int64_t stage = 0;
  std::int64_t index = 0;
  std::int64_t generation = 0;
  Task task;
  /// Devices keep dying under it, so it runs by itself and with its memory capped.
  bool alone = false;
  /// It has been on offer before, so it may have a checkpoint.
  bool again = false;
  /// How many of its stage's tasks follow it, unless the stage is a search.
  std::optional<std::int64_t> after;
  /// As its kind has stated it, or 0.
  double work = 0;
  /// The devices that should leave it to others at first, for a relay to pass on.
  std::vector<std::string> shunned;
  /// They leave it to others for good, since it is being tried on a device that has had a success.
  bool second_opinion = false;
  SKEP_TERSE
  SKEP_FIELDS(stage, index, generation, task, alone, again, after, work, shunned, second_opinion)
};

/// An executer's word to the composer. Unless it is `done`, `result.failure` says what happened.
struct Report {
  SKEP_TYPE(report)
  Verdict verdict = Verdict::done;
  std::int64_t generation = 0;
  Result result;
  /// The server sees to it that a guest or a pilot says so.
  bool guest = false;
  bool pilot = false;
  /// Its lease had lapsed.
  bool late = false;
  /// The time that it took to compute, times the device's speed; and that speed, as it is now.
  double work = 0;
  double speed = 0;
  /// Of a user's kind: the build of the program that ran it.
  std::string build;
  SKEP_TERSE
  SKEP_FIELDS(verdict, generation, result, guest, pilot, late, work, speed, build)
};

/// A job's order, holds and answer are bulky and seldom read, so servers keep them on disk alone.
bool is_cold(std::string_view space, const wire::Tuple& tuple);

/// Short enough to type, with no letters that look like digits, and never all digits.
std::string make_job_id(std::int64_t random);

std::string task_key(std::int64_t stage, std::int64_t index);

/// With `keep`, it yields to a tuple that the task already has.
wire::Put put_offer(const Run& run, const Offer& offer, bool keep);
/// Writes a report, unless the same attempt's is already there: the first result wins.
wire::Put put_report(const Run& run, const Report& report);

/// The first ticket or a retry's, with the space for the run's reports.
void add_run(wire::Batch& batch, const Run& run);

/// Replaces the record that has `version`. With a final state it also drops the run's reports, so
/// that late results are refused, and starts the job's retention if that is due.
wire::Batch save_record(const Record& record, wire::TupleId version);

/// Removes a run's patches and tasks.
wire::Batch clear_work(const Run& run);

inline const std::string kOtherBuild = "has another build of the job's program";

/// Why a device cannot run a job's tasks, as in "laptop REASON". Empty if it can.
std::string misfit(const std::string& device, bool guest, const Abilities& abilities,
                   const std::string& kind, const Needs& needs);

/// The online executers that can run a job's tasks.
std::vector<Presence> fit_executers(std::vector<Presence> online, const std::string& kind,
                                    const Needs& needs);

}  // namespace skep::client
