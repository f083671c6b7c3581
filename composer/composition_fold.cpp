// Checking a page of reports, composing it, and saving what follows.

#include <fmt/core.h>

#include "client/capacity.hpp"
#include "composer/composition.hpp"

namespace skep::composer {
namespace {

using client::Verdict;

/// Of the results whose check costs as much as the work, one in this many is checked.
constexpr std::int64_t kSampleRate = 8;

}  // namespace

void Composition::fold(const wire::Page& page) {
  reports_.clear();
  report_keys_.clear();
  for (const wire::Entry& entry : page.entries) {
    if (auto report = client::body_of<client::Report>(entry.tuple)) {
      reports_.push_back(std::move(*report));
      report_keys_.push_back(entry.key);
    } else {
      used_up_.push_back({run_.report_space(), entry.key});
    }
  }
  read_to_ = page.cursor;
  // Whether a device's lack ends the job depends on who else is there now. And a device that has
  // joined since the last look changes the outlook.
  const auto is_news = [this](const client::Report& report) {
    return report.verdict == Verdict::unable ||
           report.build != ledger_.record().terms.needs.build ||
           (held_.tasks().empty() && ledger_.is_doubtful(report)) ||
           std::ranges::count(online_, report.result.device, &client::Presence::name) == 0;
  };
  if (std::ranges::any_of(reports_, is_news)) {
    return look_at_devices([this] { check_from(0); });
  }
  check_from(0);
}

bool Composition::worth_checking(const client::Report& report) {
  const client::Result& result = report.result;
  if (!services_.checks || report.verdict != Verdict::done || !result.failure.empty() ||
      !ledger_.unfinished({result.stage, result.task})) {
    return false;
  }
  const client::Checking checking = ledger_.stage(result.stage)->stage.checking;
  if (checking != client::Checking::sample) return checking == client::Checking::all;
  // A device is checked until it has been right once in this job, and for good once it is caught.
  return report.guest || suspects_.contains({result.stage, result.task}) ||
         !proven_devices_.contains(result.device) || caught_devices_.contains(result.device) ||
         services_.grid.loop().random() % kSampleRate == 0;
}

void Composition::check_from(std::size_t first) {
  for (std::size_t position = first; position < reports_.size(); ++position) {
    if (const client::Report& report = reports_[position];
        report.pilot && report.result.stage == kSplitStage && client::is_built_in(order_.kind))
      return split_anew(position);
    if (!worth_checking(reports_[position])) continue;
    const client::Result& result = reports_[position].result;
    // The task is made anew, so that nothing rests on the executer's word.
    return make_tasks(
        result.stage, {result.task},
        [this, position](std::vector<client::Task> tasks) { check(position, tasks.front()); });
  }
  compose();
}

void Composition::split_anew(std::size_t position) {
  const auto split = [this, position](jobs::Outcome outcome) {
    client::Report& report = reports_[position];
    report.verdict = outcome.verdict;
    report.result.value = std::move(outcome.value);
    report.result.failure = std::move(outcome.failure);
    check_from(position + 1);
  };
  step_ = services_.calls.call({order_.kind, jobs::SplitCall{order_, capacity_}}, {}, split);
}

void Composition::check(std::size_t position, const client::Task& task) {
  const client::Result& result = reports_[position].result;
  std::vector<wire::Piece> evidence = task.inputs;
  evidence.insert(evidence.end(), result.outputs.begin(), result.outputs.end());
  const auto checked = [this, position](const jobs::Outcome& outcome) {
    if (outcome.verdict == Verdict::unable) return wait_to_check(outcome);
    judge(reports_[position], outcome);
    check_from(position + 1);
  };
  step_ = services_.calls.call(
      {order_.kind, jobs::CheckCall{task.args, result.value, result.outputs.size()}},
      std::move(evidence), checked);
}

void Composition::judge(client::Report& report, const jobs::Outcome& check) {
  const std::string device = report.result.device;
  const TaskId task{report.result.stage, report.result.task};
  const auto* fault = check.value.get_if<std::string>();
  std::string objection;
  if (fault != nullptr) {
    objection = "its result was wrong: " + *fault;
    caught_devices_.emplace(device, objection);
    if (report.guest) {
      services_.reputations.note({device, true}, {.wrong = 1});
    } else {
      suspects_.emplace(task, device);
    }
  } else if (check.verdict != Verdict::done) {
    objection = "its result could not be read: " + check.failure;
  } else if (report.guest && check.doubted) {
    // The same doubt says nothing against a personal device.
    objection = "its results cannot be checked in full, and it is a guest";
  } else {
    if (!check.doubted) proven_devices_.insert(device);
    while (const auto suspect = suspects_.extract(task))
      services_.reputations.note({suspect.mapped()}, {.wrong = 1});
    return;
  }
  wire::log_warning(
      fmt::format("job {}: rejected a result from {}: {}", run_.job, device, objection));
  report.verdict = Verdict::crashed;
  report.result = {.stage = report.result.stage,
                   .task = report.result.task,
                   .device = device,
                   .failure = objection};
}

void Composition::wait_to_check(const jobs::Outcome& check) {
  if (services_.standby) return strike(check);
  put_reports_back();
  check_is_due_ = true;
  Ledger next = ledger_;
  next.wait_for(
      fmt::format("{} to be able to check a result: {}", services_.grid.name(), check.failure));
  if (next.record().waiting_for == ledger_.record().waiting_for) return read();
  save(std::move(next));
}

void Composition::compose() {
  Ledger next = ledger_;
  Ledger::Round round;
  try {
    next.wait_for({});
    next.note_online(online_);
    for (const auto& [device, why] : caught_devices_) next.distrust(device, why);
    for (const client::Report& report : reports_) {
      // Closing a stage ends its claims too, which is no fault of their holders.
      if (ledger_.stage(report.result.stage) == nullptr) continue;
      forecast_.note(report.work);
      client::revise_speed(capacity_, report.result.device, report.speed);
      if (report.late || report.verdict == Verdict::died) {
        services_.reputations.note({report.result.device, report.guest}, {.late = 1});
      } else if (report.verdict == Verdict::done) {
        services_.reputations.note({report.result.device, report.guest}, {.right = 1});
      }
    }
    for (std::size_t i = 0; i < reports_.size(); ++i) {
      if (held_.hold(next, reports_[i])) continue;
      next.absorb(std::move(reports_[i]), round);
      used_up_.push_back({run_.report_space(), std::move(report_keys_[i])});
    }
    reports_.clear();
    if (round.split) {
      next.note_online(online_);  // The job now has its build.
      if (const Conductor* conductor = conductor_for(round.split->conducting)) {
        conductor->begin({order_, capacity_, run_.uid},
                         wire::from_value<jobs::custom::Plan>(round.split->state), *round.split);
      }
      next.apply(*round.split);
      return save(std::move(next), round, *round.split);
    }
  } catch (const wire::BadInput& cause) {
    return fail(fmt::format("its split makes no sense: {}", cause.what()));
  }
  if (round.results.empty()) return save(std::move(next), round, {});

  if (const Conductor* conductor = conductor_for(next.record().conducting))
    return conduct(*conductor, std::move(next), round);

  jobs::ComposeCall call{order_, std::move(round.results), round.ended, next.next_step()};
  auto composed = [this, next = std::move(next), round](const jobs::Outcome& outcome) mutable {
    if (outcome.verdict != Verdict::done) return strike(outcome);
    auto step = wire::attempt([&] {
      auto decided = wire::from_value<client::Step>(outcome.value);
      next.apply(decided);
      return decided;
    });
    if (!step) return strike({Verdict::crashed, step.error().what()});
    save(std::move(next), round, *step);
  };
  step_ = services_.calls.call({order_.kind, std::move(call)}, {}, std::move(composed));
}

void Composition::conduct(const Conductor& conductor, Ledger next, const Ledger::Round& round) {
  auto step = wire::attempt([&] {
    client::Step decided = next.next_step();
    conductor.compose({order_, capacity_, run_.uid, next.record().stages}, round.results,
                      !round.ended.empty(), decided);
    next.apply(decided);
    return decided;
  });
  if (!step) return fail(fmt::format("a result makes no sense: {}", step.error().what()));
  save(std::move(next), round, *step);
}

void Composition::put_reports_back() {
  reports_.clear();
  used_up_.clear();
  held_.forget();
  if (std::exchange(read_to_, {}) != wire::TupleId::none) draining_ = true;
}

void Composition::strike(const jobs::Outcome& outcome) {
  if (outcome.verdict == Verdict::unable && services_.standby) {
    wire::log_info(fmt::format("job {}: left to another composer: {}", run_.job, outcome.failure));
    return std::function{ended_}(Ending::unable);
  }
  put_reports_back();
  if (outcome.verdict == Verdict::unable && services_.calls.disk_is_full())
    return recover({wire::Code::full, outcome.failure});
  Ledger next = ledger_;
  next.strike_composing(outcome.verdict, outcome.failure);
  save(std::move(next));
}

void Composition::fail(const std::string& reason) {
  Ledger next = ledger_;
  next.fail(reason);
  save(std::move(next));
}

void Composition::save(Ledger next, const Ledger::Round& round, const client::Step& step) {
  next.conclude(age());
  if (round.split || next.record().excluded.size() != ledger_.record().excluded.size())
    capacity_ = client::capacity_for(next.patch(online_), online_);
  const std::optional<wire::Duration> left =
      forecast_.time_left(next.record(), capacity_.crew, age());
  next.expect_end(left ? std::optional(age() + *left) : std::nullopt);
  const std::vector<client::Failures> filed = next.file_failures();
  wire::Batch batch = client::save_record(next.record(), version_);
  for (const client::Failures& list : filed) {
    const std::string key =
        fmt::format("failures {} {} {}", run_.round, list.stage, list.tasks.begin()->first);
    batch.changes.emplace_back(wire::Put{
        .space = run_.job_space(), .tuple = client::tuple_of(list, list.stage), .key = key});
  }
  for (const std::string& box : step.emptied)
    batch.changes.emplace_back(wire::Erase{run_.job_space(), client::every<client::Letter>(box)});
  for (const client::Letter& letter : step.letters)
    batch.changes.emplace_back(
        wire::Put{.space = run_.job_space(), .tuple = client::tuple_of(letter, letter.box)});
  for (client::Part part : step.parts) {
    part.round = run_.round;
    batch.changes.emplace_back(wire::Put{
        .space = run_.job_space(), .tuple = client::tuple_of(client::Answer{std::move(part)})});
  }
  std::ranges::move(std::exchange(used_up_, {}), std::back_inserter(batch.changes));
  if (next.record().state == client::JobState::done) {
    batch.changes.emplace_back(wire::Erase{run_.job_space(), client::every<client::News>()});
    batch.changes.emplace_back(wire::Erase{run_.job_space(), client::every<client::Checkpoint>()});
    batch.changes.emplace_back(wire::Erase{run_.job_space(), client::every<client::Letter>()});
  }

  const bool last_resort = step.parts.empty() && round.settled.empty() && next.ended();
  auto saved = [this, last_resort, round,
                next = std::move(next)](wire::Expected<wire::Applied> applied) mutable {
    // These two come from what the kind decided, so trying again would not help.
    if (!last_resort && (applied.failed_with(wire::Code::bad_input) ||
                         applied.failed_with(wire::Code::missing_blob))) {
      return fail(fmt::format("its progress cannot be saved: {}", applied.error().what()));
    }
    if (!applied) return recover(applied.error());
    version_ = applied->version;
    const Ledger before = std::exchange(ledger_, std::move(next));
    if (ledger_.ended()) return clear_away();
    windows_.update(ledger_, round);
    withdraw(before, round);
    offer();
  };
  results().commit(std::move(batch), lifetime_.bind(std::move(saved)));
}

}  // namespace skep::composer
