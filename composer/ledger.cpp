#include "composer/ledger.hpp"

#include <fmt/core.h>

#include "client/job_status.hpp"
#include "client/reputation.hpp"
#include "composer/conductor.hpp"

namespace skep::composer {
namespace {

using client::JobState;
using client::StageProgress;
using client::Trouble;
using client::Verdict;

/// The record lists about this many runs of a stage's failed tasks, and as many gaps in its settled
/// ones.
constexpr std::size_t kMostRuns = 256;
constexpr std::size_t kFailureBytes = 200;

std::int64_t number_of(const StageProgress& progress) { return progress.stage.number; }

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (!has(names, name)) names.push_back(name);
}

/// The most recent build of the kind's program that a fit device has, if it is a user's.
std::string newest_build(const client::Record& record,
                         const std::vector<client::Presence>& online) {
  std::optional<client::Build> newest;
  for (const client::Presence& device :
       client::fit_executers(online, record.kind, record.terms.needs)) {
    const auto build = device.abilities.builds.find(record.kind);
    if (build == device.abilities.builds.end() || record.excluded.contains(device.name)) continue;
    if (!newest || build->second.made > newest->made) newest = build->second;
  }
  return newest ? newest->name : "";
}

}  // namespace

bool is_open(const StageProgress& progress) {
  return !progress.stage.tasks || progress.finished() < *progress.stage.tasks;
}

std::int64_t reach_of(const StageProgress& progress) {
  const std::int64_t reach = progress.settled.size() + progress.stage.window;
  return std::min(reach, progress.stage.tasks.value_or(reach));
}

const StageProgress* Ledger::stage(std::int64_t number) const {
  const auto found = std::ranges::find(record_.stages, number, number_of);
  return found != record_.stages.end() && is_open(*found) ? &*found : nullptr;
}

StageProgress& Ledger::progress(std::int64_t number) {
  return *std::ranges::find(record_.stages, number, number_of);
}

bool Ledger::unfinished(TaskId task) const {
  const StageProgress* open = stage(task.stage);
  return open != nullptr && task.index >= 0 && !open->settled.contains(task.index) &&
         task.index < open->stage.tasks.value_or(std::numeric_limits<std::int64_t>::max());
}

Trouble Ledger::trouble(TaskId task) const {
  const std::vector<Trouble>& troubles = stage(task.stage)->troubles;
  const auto found = std::ranges::find(troubles, task.index, &Trouble::task);
  return found != troubles.end() ? *found : Trouble{.task = task.index};
}

Trouble& Ledger::trouble_of(const client::Result& result) {
  std::vector<Trouble>& troubles = progress(result.stage).troubles;
  const auto found = std::ranges::find(troubles, result.task, &Trouble::task);
  return found != troubles.end() ? *found : troubles.emplace_back(Trouble{.task = result.task});
}

client::Patch Ledger::patch(const std::vector<client::Presence>& online) const {
  client::Patch patch{.run = record_.run,
                      .kind = record_.kind,
                      .terms = record_.terms,
                      .next_stage = record_.next_stage,
                      .reserved = record_.conducting == client::Conducting::supersteps};
  if (patch.terms.needs.build.empty()) patch.terms.needs.build = newest_build(record_, online);
  for (const auto& [device, why] : record_.excluded) patch.excluded.push_back(device);
  for (const StageProgress& each : record_.stages) {
    if (is_open(each)) patch.stages.push_back(each.stage.number);
  }
  std::vector<std::string> kept_on;
  for (const client::Presence& device :
       client::fit_executers(online, record_.kind, record_.terms.needs)) {
    if (!record_.cluster.empty() && device.cluster == record_.cluster &&
        !record_.excluded.contains(device.name))
      kept_on.push_back(device.name);
  }
  if (!kept_on.empty()) patch.terms.needs.on = std::move(kept_on);

  std::int64_t reliable_slots = 0;
  bool anyone_unreliable = false;
  for (const client::Presence& device :
       client::fit_executers(online, record_.kind, patch.terms.needs)) {
    if (record_.excluded.contains(device.name)) continue;
    const bool reliable = device.condition.trust >= client::kReliableTrust;
    reliable_slots += reliable && !device.guest ? device.abilities.slots : 0;
    anyone_unreliable = anyone_unreliable || !reliable;
  }
  const client::TaskCounts& tasks = record_.tasks;
  // A second opinion may be for an unreliable device alone.
  patch.ending = anyone_unreliable && second_opinions().empty() && !patch.reserved &&
                 reliable_slots > 0 && !record_.searching &&
                 tasks.total - tasks.done - tasks.failed <= reliable_slots;
  return patch;
}

client::Step Ledger::next_step() const {
  return {.state = record_.kind_state,
          .next_stage = record_.next_stage,
          .work_later = record_.work_later};
}

bool Ledger::is_doubtful(const client::Report& report) const {
  const client::Result& result = report.result;
  const TaskId task{result.stage, result.task};
  return report.verdict == Verdict::done && !result.failure.empty() && !report.guest &&
         !is_proven(result.device) && unfinished(task) && stage(task.stage)->stage.tolerant &&
         trouble(task).doubted.empty();
}

bool Ledger::is_proven(const std::string& device) const {
  if (record_.proven.empty() && record_.run.round > 0) return !record_.devices.contains(device);
  return has(record_.proven, device);
}

std::vector<std::string> Ledger::online_that(bool proven) const {
  std::vector<std::string> names;
  std::ranges::copy_if(online_, std::back_inserter(names), [&](const std::string& name) {
    return is_proven(name) == proven && !record_.excluded.contains(name);
  });
  return names;
}

std::vector<TaskId> Ledger::second_opinions() const {
  std::vector<TaskId> tasks;
  for (const StageProgress& each : record_.stages) {
    for (const Trouble& trouble : each.troubles) {
      if (!trouble.doubted.empty()) tasks.push_back({each.stage.number, trouble.task});
    }
  }
  return tasks;
}

std::optional<std::int64_t> Ledger::stage_to_refill() const {
  for (const StageProgress& each : record_.stages) {
    if (each.to_redo > 0 && each.settled.runs() <= kMostRuns) return each.stage.number;
  }
  return std::nullopt;
}

void Ledger::take_over(const std::string& composer) {
  if (record_.epoch++ == 0)
    record_.stages.push_back({.stage = {.number = kSplitStage, .tasks = 1}});
  record_.composer = composer;
}

void Ledger::note_online(const std::vector<client::Presence>& online) {
  online_.clear();
  for (const client::Presence& device : online) {
    const std::string lack = client::misfit(device.name, device.guest, device.abilities,
                                            record_.kind, record_.terms.needs);
    std::erase(record_.other_builds, device.name);
    // A guest may never be handed the rest of a job, so it does not keep one waiting.
    if (!device.has(client::Role::executer) || device.guest) continue;
    if (lack == client::kOtherBuild) {
      record_.other_builds.push_back(device.name);
      std::erase(record_.candidates, device.name);
    } else if (lack.empty()) {
      add_once(record_.candidates, device.name);
      online_.push_back(device.name);
    }
  }
}

void Ledger::absorb(client::Report report, Round& round) {
  client::Result& result = report.result;
  if (ended()) return;
  // A late or repeated report changes nothing: each task counts exactly once. A device's lack is
  // not about the task, and that device has left the job whether or not it is noted here.
  if (report.verdict != Verdict::unable && !unfinished({result.stage, result.task})) return;
  record_.state = JobState::running;
  if (report.guest && discount_guest(report, round)) return;
  if ((report.verdict == Verdict::crashed || report.verdict == Verdict::died) &&
      stage(result.stage)->stage.width > 1) {
    return take_apart(std::move(result), round);
  }
  switch (report.verdict) {
    case Verdict::done:
      if (!is_of_pinned_build(report))
        return round.again_if_missing.push_back({result.stage, result.task});
      if (is_doubtful(report) && ask_second_opinion(result, round)) return;
      if (result.failure.empty() && stage(result.stage)->stage.tolerant) note_success(result);
      return accept(std::move(result), round);
    case Verdict::crashed:
      return strike(report, round);
    case Verdict::died:
      return note_death(result, round);
    case Verdict::unable:
      add_once(record_.candidates, result.device);
      record_.excluded[result.device] = result.failure;
      return;
    case Verdict::bad_input:
      record_.bad_input = true;
      return fail(result.failure);
  }
}

bool Ledger::is_of_pinned_build(const client::Report& report) {
  std::string& pinned = record_.terms.needs.build;
  if (pinned.empty() && !report.build.empty() && !client::is_built_in(record_.kind)) {
    pinned = report.build;
    add_once(record_.candidates, report.result.device);
  }
  return pinned.empty() || report.build == pinned;
}

bool Ledger::ask_second_opinion(const client::Result& result, Round& round) {
  if (record_.excluded.contains(result.device)) {
    round.again_if_missing.push_back({result.stage, result.task});
    return true;
  }
  if (proven_online().empty()) return false;
  Trouble& trouble = trouble_of(result);
  ++trouble.generation;
  trouble.doubted = result.device;
  trouble.failure = result.failure.substr(0, std::min(result.failure.find('\n'), kFailureBytes));
  round.again.push_back({result.stage, result.task});
  return true;
}

void Ledger::note_success(const client::Result& result) {
  add_once(record_.proven, result.device);
  const Trouble before = trouble({result.stage, result.task});
  if (before.doubted.empty() || has(record_.proven, before.doubted)) return;
  record_.excluded.try_emplace(
      before.doubted,
      fmt::format("nothing has succeeded there, and item {}, which {} there, passed on {}",
                  result.task + 1, wire::printable(before.failure), result.device));
}

bool Ledger::discount_guest(const client::Report& report, Round& round) {
  const client::Result& result = report.result;
  if (report.verdict == Verdict::done &&
      (result.failure.empty() || stage(result.stage)->stage.tolerant))
    return false;
  record_.excluded.try_emplace(result.device, report.verdict == Verdict::died
                                                  ? "it died while running a task"
                                                  : result.failure);
  // It may still hold the task, unless it has given that back as one that it cannot run.
  (report.verdict == Verdict::unable ? round.again_if_missing : round.again)
      .push_back({result.stage, result.task});
  return true;
}

void Ledger::distrust(const std::string& device, const std::string& why) {
  const auto stands_in = [&](const std::string& other) {
    return other != device && !record_.excluded.contains(other);
  };
  if (std::ranges::any_of(record_.candidates, stands_in)) record_.excluded.try_emplace(device, why);
}

void Ledger::accept(client::Result result, Round& round) {
  StageProgress& stage = progress(result.stage);
  if (result.stage == kSplitStage) round.split = wire::from_value<client::Step>(result.value);
  stage.settled.insert(result.task);
  std::erase_if(stage.troubles,
                [&](const Trouble& trouble) { return trouble.task == result.task; });
  round.settled.push_back({result.stage, result.task});
  if (result.stage == kSplitStage) return;

  if (!stage.stage.tasks) ++record_.tasks.total;
  const std::int64_t tasks =
      stage.stage.width > 1 ? wire::from_value<jobs::custom::Ran>(result.value).tasks : 1;
  if (result.failure.empty()) {
    record_.tasks.done += tasks;
  } else {
    ++record_.tasks.failed;
    stage.failed.insert(result.task);
  }
  if (tasks > 0) record_.devices[result.device] += tasks;
  if (!is_open(stage)) round.ended.push_back(result.stage);
  round.results.push_back(std::move(result));
}

void Ledger::take_apart(client::Result result, Round& round) {
  result.value = wire::to_value(jobs::custom::Ran{0, wire::to_seconds(client::kPatienceForBundle)});
  result.outputs.clear();
  result.failure.clear();
  accept(std::move(result), round);
}

void Ledger::note_death(const client::Result& result, Round& round) {
  Trouble& trouble = trouble_of(result);
  // Word of a death comes late, when another device may be well into the task. That attempt is
  // disturbed only once, to make the task run alone.
  const bool turns_alone = ++trouble.deaths == kDeathsUntilAlone;
  if (turns_alone) ++trouble.generation;
  (turns_alone ? round.again : round.again_if_missing).push_back({result.stage, result.task});
  if (trouble.deaths < kDeathsUntilParked) return;
  give_up(
      result,
      fmt::format("is parked until `skep retry`, because devices died {} times while running it",
                  trouble.deaths),
      round);
}

void Ledger::strike(const client::Report& report, Round& round) {
  const client::Result& result = report.result;
  Trouble& trouble = trouble_of(result);
  const bool counted = report.generation != trouble.generation;
  (counted ? round.again_if_missing : round.again).push_back({result.stage, result.task});
  if (counted) return;
  ++trouble.generation;
  add_once(trouble.tried, result.device);
  if (++trouble.strikes < kStrikes) return;
  give_up(result, fmt::format("failed {} times; the last time, {}", kStrikes, result.failure),
          round);
}

void Ledger::give_up(client::Result result, const std::string& why, Round& round) {
  if (progress(result.stage).stage.tolerant) {
    result.failure = why;
    return accept(std::move(result), round);
  }
  const Conductor* conductor = conductor_for(record_.conducting);
  const std::string task = result.stage == kSplitStage ? "splitting the job"
                           : conductor != nullptr
                               ? conductor->name_of(progress(result.stage).stage, result.task)
                               : fmt::format("task {} of stage {}", result.task + 1, result.stage);
  if (result.stage != kSplitStage) ++record_.tasks.failed;
  fail(fmt::format("{} {} (on {})", task, why, result.device));
}

void Ledger::apply(const client::Step& step) {
  record_.compose_strikes = 0;
  record_.kind_state = step.state;
  record_.work_later = step.work_later;
  if (step.conducting != client::Conducting::own) record_.conducting = step.conducting;
  if (!step.cluster.empty()) record_.cluster = step.cluster;
  if (!step.summary.empty()) record_.summary = step.summary;
  for (const std::int64_t number : step.curtailed) {
    if (stage(number) == nullptr) throw wire::BadInput("it curtailed a stage that is not open");
    progress(number).stage.tasks = reach_of(progress(number));
  }
  for (const client::Stage& opened : step.opened) {
    if (opened.number != record_.next_stage++ || opened.tasks.value_or(1) < 1 ||
        opened.window < 1) {
      throw wire::BadInput("it opened a stage that is misnumbered or empty");
    }
    if (!opened.counted) record_.tasks.total += opened.tasks.value_or(0);
    record_.stages.push_back({.stage = opened});
  }
  std::erase_if(record_.stages, [&](const StageProgress& each) {
    if (std::ranges::count(step.closed, each.stage.number) == 0) {
      return !is_open(each) && each.failed.empty() && each.filed == 0;
    }
    record_.tasks.total -= each.stage.tasks.value_or(each.settled.size()) - each.finished();
    return true;
  });
  record_.searching = std::ranges::any_of(
      record_.stages, [](const StageProgress& each) { return !each.stage.tasks; });
}

std::vector<client::Failures> Ledger::file_failures() {
  std::vector<client::Failures> lists;
  for (StageProgress& each : record_.stages) {
    if (each.failed.runs() < kMostRuns) continue;
    each.filed += each.failed.size();
    lists.push_back({each.stage.number, std::exchange(each.failed, {})});
  }
  return lists;
}

void Ledger::take_back(const client::Failures& failures, Round& round) {
  StageProgress& stage = progress(failures.stage);
  stage.settled.erase(failures.tasks);
  stage.to_redo -= failures.tasks.size();
  round.reopened = {failures.stage, failures.tasks.next_present(0).value_or(0)};
}

void Ledger::strike_composing(Verdict verdict, const std::string& why) {
  if (verdict == Verdict::bad_input) {
    record_.bad_input = true;
    fail(why);
  } else if (++record_.compose_strikes >= kStrikes) {
    fail(fmt::format("composing failed {} times; the last time, {} (on {})", kStrikes, why,
                     record_.composer));
  }
}

void Ledger::fail(const std::string& reason) {
  record_.state = JobState::failed;
  record_.reason = reason;
}

void Ledger::time_out() {
  record_.state = JobState::cancelled;
  record_.reason = client::out_of_time(record_.terms.timeout.value());
}

void Ledger::conclude(wire::Duration age) {
  const auto excluded = [&](const std::string& device) {
    return record_.excluded.contains(device);
  };
  if (!ended() && std::ranges::none_of(record_.stages, is_open)) {
    if (record_.tasks.failed > 0) {
      fail(fmt::format("{} of {} failed", record_.tasks.failed,
                       wire::plural(record_.tasks.total, "task")));
    } else {
      record_.state = JobState::done;
      record_.kind_state = {};
      record_.candidates.clear();
    }
  } else if (!ended() && !record_.candidates.empty() &&
             std::ranges::all_of(record_.candidates, excluded)) {
    std::string reasons;
    for (const auto& [device, why] : record_.excluded) {
      reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", device, why);
    }
    fail(fmt::format("no device can run it ({})", reasons));
  }
  if (ended()) record_.took = age;
}

}  // namespace skep::composer
