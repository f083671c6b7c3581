// The rules by which reports change a job's record, and which tasks go on offer.
#include "composer/ledger.hpp"

#include <doctest/doctest.h>

#include "composer/windows.hpp"

namespace skep::composer {
namespace {

using client::JobState;
using client::Verdict;
using Indexes = std::vector<std::int64_t>;

/// A job that has been split into one stage.
struct SplitJob {
  explicit SplitJob(const client::Stage& stage = {.tasks = 5, .window = 2}) {
    ledger.take_over("composer");
    client::Step step;
    step.open(stage);
    ledger.absorb({.result = {.stage = kSplitStage, .value = wire::to_value(step)}}, round);
    ledger.apply(round.split.value());
    windows.update(ledger, round);
  }

  void report(Verdict verdict, std::int64_t task, std::int64_t generation = 0,
              const std::string& device = "a") {
    round = {};
    const std::string failure = verdict == Verdict::done ? "" : "it broke";
    ledger.absorb(
        {verdict, generation, {.stage = 1, .task = task, .device = device, .failure = failure}},
        round);
    ledger.conclude({});
    windows.update(ledger, round);
  }
  Indexes offer() {
    const auto due = windows.next();
    if (due) windows.offered(*due);
    return due ? due->indexes : Indexes();
  }
  [[nodiscard]] const client::Record& record() const { return ledger.record(); }

  Ledger ledger;
  Ledger::Round round;
  Windows windows;
};

TEST_CASE_FIXTURE(SplitJob, "a repeated result, or one for no such task, counts for nothing") {
  report(Verdict::done, 0);
  CHECK(round.results.size() == 1);
  for (const int task : {0, -1, 5}) {
    report(Verdict::done, task);
    CHECK(round.results.empty());
  }
  CHECK(record().tasks.done == 1);
}

TEST_CASE_FIXTURE(SplitJob, "a guest cannot fail a job while no other device is online") {
  for (const Verdict verdict : {Verdict::crashed, Verdict::unable, Verdict::bad_input}) {
    ledger.absorb({.verdict = verdict,
                   .result = {.stage = 1, .device = "guest", .failure = "so it says"},
                   .guest = true},
                  round);
    ledger.conclude({});
    CHECK(record().excluded.contains("guest"));
    CHECK(record().state == JobState::running);
  }
}

TEST_CASE_FIXTURE(SplitJob, "an attempt strikes once, and the third strike is final") {
  for (const int generation : {0, 0, 1, 1, 0}) report(Verdict::crashed, 0, generation);
  CHECK(ledger.trouble({1, 0}).strikes == 2);
  report(Verdict::crashed, 0, 2);
  for (int task = 0; task < 5; ++task) report(Verdict::done, task);
  CHECK(record().state == JobState::failed);
  CHECK(record().tasks.done == 0);
}

TEST_CASE("a tolerant stage goes on past a task that strikes out, and the job fails at the end") {
  SplitJob job({.tasks = 2, .tolerant = true});
  for (const int generation : {0, 1, 2}) job.report(Verdict::crashed, 0, generation);
  CHECK(job.round.results.size() == 1);
  CHECK(job.record().state == JobState::running);
  job.report(Verdict::done, 1);
  CHECK(job.round.ended == Indexes{1});
  CHECK(job.record().reason == "1 of 2 tasks failed");
}

TEST_CASE_FIXTURE(SplitJob, "bad input fails the job at once") {
  report(Verdict::bad_input, 3);
  CHECK(record().state == JobState::failed);
  CHECK(record().bad_input);
}

TEST_CASE_FIXTURE(SplitJob,
                  "a device that is unable is excluded even if its task has since ended") {
  const client::Abilities able{.slots = 1, .kinds = {{"", 1}}};
  ledger.note_online({{.name = "a", .roles = {client::Role::executer}, .abilities = able},
                      {.name = "b", .roles = {client::Role::executer}, .abilities = able}});
  report(Verdict::done, 0, 0, "b");
  report(Verdict::unable, 0, 0, "a");
  CHECK(ledger.patch().excluded == std::vector<std::string>{"a"});
  CHECK_FALSE(ledger.ended());
  report(Verdict::unable, 1, 0, "b");
  CHECK(record().state == JobState::failed);
}

TEST_CASE_FIXTURE(SplitJob, "closing a stage drops its unfinished tasks from the total") {
  report(Verdict::done, 0);
  client::Step step = ledger.next_step();
  step.closed = {1};
  ledger.apply(step);
  report(Verdict::done, 1);
  CHECK(record().state == JobState::done);
  CHECK(record().tasks.total == 1);
}

TEST_CASE_FIXTURE(SplitJob, "a step that opens an empty or misnumbered stage is refused") {
  CHECK_THROWS_AS(Ledger(ledger).apply({.opened = {{.number = 2, .tasks = 0}}}), wire::BadInput);
  CHECK_THROWS_AS(Ledger(ledger).apply({.opened = {{.number = 1, .tasks = 1}}}), wire::BadInput);
}

TEST_CASE_FIXTURE(SplitJob, "the window moves on as tasks finish, and a struck task is replaced") {
  CHECK(offer() == Indexes{0, 1});
  CHECK(offer().empty());
  report(Verdict::done, 1);
  CHECK(offer() == Indexes{2});
  report(Verdict::crashed, 0);
  CHECK(windows.next().value().replace);
  CHECK(offer() == Indexes{0});
}

TEST_CASE_FIXTURE(SplitJob, "a new composer offers exactly the open tasks that lack a tuple") {
  report(Verdict::done, 1);
  windows = {};
  windows.update(ledger, {});
  windows.audit({client::task_key(1, 0)});
  CHECK(offer() == Indexes{2});
}

}  // namespace
}  // namespace skep::composer
