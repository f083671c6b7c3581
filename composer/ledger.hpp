#pragma once

#include "client/job_tuples.hpp"

namespace skep::composer {

struct TaskId {
  std::int64_t stage = 0;
  std::int64_t index = 0;
  auto operator<=>(const TaskId&) const = default;
};

using client::kSplitStage;

/// A task fails at its third strike.
inline constexpr std::int64_t kStrikes = 3;
/// Once this many devices have died under a task, it runs alone. At the second count it is parked.
inline constexpr std::int64_t kDeathsUntilAlone = 3;
inline constexpr std::int64_t kDeathsUntilParked = 15;

/// The rules by which reports change a job's record. It has no socket, clock or file.
///
/// One round is: `absorb` some reports, have the kind compose what `Round` then holds, `apply` its
/// step, and `conclude`. A composer works on a copy, and keeps it only if the record is saved.
class Ledger {
 public:
  /// What absorbing has produced.
  struct Round {
    std::vector<client::Result> results;
    std::vector<std::int64_t> ended;
    /// The split's own step, which needs no composing.
    std::optional<client::Step> split;
    std::vector<TaskId> settled;
    /// Tasks to offer again: in place of any tuple that they have, or only if they have none.
    std::vector<TaskId> again;
    std::vector<TaskId> again_if_missing;
    /// The first of the failed tasks that have been taken back, to run again.
    std::optional<TaskId> reopened;
  };

  explicit Ledger(client::Record record = {}) : record_(std::move(record)) {}

  [[nodiscard]] const client::Record& record() const { return record_; }
  [[nodiscard]] bool ended() const { return client::is_final(record_.state); }
  /// Null unless the stage is open.
  [[nodiscard]] const client::StageProgress* stage(std::int64_t number) const;
  [[nodiscard]] bool unfinished(TaskId task) const;
  /// A clean slate if nothing has gone wrong with it.
  [[nodiscard]] client::Trouble trouble(TaskId task) const;
  /// `online` decides whether the job is in its last tasks.
  [[nodiscard]] client::Patch patch(const std::vector<client::Presence>& online = {}) const;
  /// What the kind starts from when it composes.
  [[nodiscard]] client::Step next_step() const;

  /// The report is of a failed task, from a device that has had no success in this job. The fault
  /// may then be the device's.
  [[nodiscard]] bool is_doubtful(const client::Report& report) const;
  /// The fit devices that are online and not left out: those that have had a success, and the rest.
  [[nodiscard]] std::vector<std::string> proven_online() const { return online_that(true); }
  [[nodiscard]] std::vector<std::string> unproven_online() const { return online_that(false); }
  /// The tasks that are being tried again because their failure was doubtful.
  [[nodiscard]] std::vector<TaskId> second_opinions() const;
  /// A stage that has room to take back some of the tasks that failed in an earlier run.
  [[nodiscard]] std::optional<std::int64_t> stage_to_refill() const;

  /// Shuts out every earlier composer.
  void take_over(const std::string& composer);
  void note_online(const std::vector<client::Presence>& online);
  void absorb(client::Report report, Round& round);
  /// Leaves out a device that returned a wrong result, unless the job would then have none.
  void distrust(const std::string& device, const std::string& why);
  /// Throws `wire::BadInput` if the step makes no sense.
  void apply(const client::Step& step);
  /// Moves lists of failed tasks out of the record, where they have grown long.
  std::vector<client::Failures> file_failures();
  void take_back(const client::Failures& failures, Round& round);
  void wait_for(std::string what) { record_.waiting_for = std::move(what); }
  /// The kind's own code failed in the composer.
  void strike_composing(client::Verdict verdict, const std::string& why);
  void fail(const std::string& reason);
  void time_out();
  void expect_end(std::optional<wire::Duration> age) { record_.expected = age; }
  /// Ends the job if nothing is left to do, or nobody to do it. `age` is the job's.
  void conclude(wire::Duration age);

 private:
  client::StageProgress& progress(std::int64_t number);
  client::Trouble& trouble_of(const client::Result& result);
  /// It has had a success. In the retry of a job that has had none, it is enough not to have
  /// failed.
  [[nodiscard]] bool is_proven(const std::string& device) const;
  [[nodiscard]] std::vector<std::string> online_that(bool proven) const;
  /// Pins the job to the build that made its first result. False for a result of any other.
  bool is_of_pinned_build(const client::Report& report);
  /// True if the task is to run elsewhere, and this failure is not to count.
  bool ask_second_opinion(const client::Result& result, Round& round);
  /// Leaves out the device that the task had failed on, if that has still had no success.
  void note_success(const client::Result& result);
  void accept(client::Result result, Round& round);
  /// A guest's word can neither strike a task nor fail a job. True if it has been dealt with.
  bool discount_guest(const client::Report& report, Round& round);
  /// Settles a bundle with nothing done. Nobody knows which of its tasks is at fault.
  void take_apart(client::Result result, Round& round);
  void note_death(const client::Result& result, Round& round);
  void strike(const client::Report& report, Round& round);
  void give_up(client::Result result, const std::string& why, Round& round);

  client::Record record_;
  /// The names of the fit devices, as of `note_online`.
  std::vector<std::string> online_;
};

bool is_open(const client::StageProgress& progress);
/// No task from this index on has been offered, since tasks go out lowest first within a window.
std::int64_t reach_of(const client::StageProgress& progress);

}  // namespace skep::composer
