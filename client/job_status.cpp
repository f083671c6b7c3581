#include "client/job_status.hpp"

#include <fmt/core.h>

namespace skep::client {
namespace {

/// How many devices' reasons are spelled out.
constexpr std::size_t kReasonsShown = 4;

std::optional<std::string> waiting_for(const Record& record, const std::vector<Presence>& online) {
  if (std::ranges::none_of(online, [](const Presence& one) { return one.has(Role::composer); })) {
    return "a composer; none is online";
  }
  if (std::ranges::count(online, record.run.work, &Presence::server) == 0 &&
      record.run.work != record.run.results) {
    return "the server that holds its tasks, which is offline";
  }
  for (const Presence& device : online) {
    for (const Blocked& write : device.blocked) {
      if (!device.guest && (write.server == record.run.results || write.server == record.run.work))
        return "room: " + write.why;
    }
  }
  std::vector<Presence> others = online;
  // A job is never split by a guest.
  if (record.next_stage == 1) std::erase_if(others, [](const Presence& one) { return one.guest; });
  std::erase_if(others, [&](const Presence& one) { return record.excluded.contains(one.name); });
  const std::string why = why_no_executer(others, record.kind, record.terms.needs);
  if (why.empty()) return std::nullopt;
  return "a device that can run it: " + why;
}

wire::Value seconds(std::optional<wire::Duration> time) {
  return time ? wire::Value(wire::to_seconds(*time)) : wire::Value();
}

wire::Value text_or_nil(const std::string& text) { return text.empty() ? wire::Value() : text; }

}  // namespace

std::string why_no_executer(const std::vector<Presence>& online, const std::string& kind,
                            const Needs& needs) {
  std::string reasons;
  std::size_t count = 0;
  for (const Presence& device : online) {
    const std::string& paused = device.condition.paused;
    if (!device.has(Role::executer) && paused.empty()) continue;
    std::string why = misfit(device.name, device.guest, device.abilities, kind, needs);
    if (why.empty() && !paused.empty()) why = fmt::format("is not working ({})", paused);
    if (why.empty()) return {};
    if (++count > kReasonsShown) continue;
    reasons += fmt::format("{}{} {}", reasons.empty() ? "" : "; ", device.name, why);
  }
  if (count > kReasonsShown) reasons += fmt::format("; and {} more", count - kReasonsShown);
  return count == 0 ? "no executer is online; start one with `skep work`" : reasons;
}

JobStatus status_of(const Record& record, wire::Duration age, const std::vector<Presence>* online) {
  JobStatus status{.id = record.run.job,
                   .uid = record.run.uid,
                   .kind = record.kind,
                   .title = record.title,
                   .state = record.state,
                   .reason = record.reason,
                   .bad_input = record.bad_input,
                   .summary = record.summary,
                   .tasks = record.tasks,
                   .searching = record.searching || (record.conducting == Conducting::supersteps &&
                                                     !is_final(record.state)),
                   .composer = record.composer,
                   .round = record.run.round,
                   .age = age,
                   .took = record.took};
  if (online != nullptr && !is_final(record.state))
    status.waiting_for = waiting_for(record, *online);
  if (!is_final(record.state) && !record.waiting_for.empty())
    status.waiting_for = record.waiting_for;
  if (record.expected && !is_final(record.state) && !status.waiting_for)
    status.time_left = std::max(*record.expected - age, wire::Duration());
  if (record.terms.deadline) status.due = record.run.started + *record.terms.deadline;
  for (const auto& [name, tasks] : record.devices) status.devices.push_back({name, tasks});
  std::ranges::stable_sort(status.devices, std::greater(), &JobStatus::Share::tasks);
  for (const auto& [name, reason] : record.excluded) status.excluded.push_back({name, reason});
  for (const std::string& name : record.other_builds) {
    if (!record.excluded.contains(name)) status.excluded.push_back({name, "it " + kOtherBuild});
  }
  return status;
}

JobStatus status_of(const std::string& id, const Forward& forward, wire::Duration age) {
  return {.id = id,
          .kind = forward.kind,
          .title = forward.title,
          .waiting_for = "the server that holds it, which is offline; its true state is not known",
          .age = age};
}

wire::Value json_form(const JobStatus& status) {
  return wire::Map{
      {"id", status.id},
      {"kind", status.kind},
      {"title", status.title},
      {"state", wire::to_value(status.state)},
      {"waiting_for", wire::to_value(status.waiting_for)},
      {"reason", text_or_nil(status.reason)},
      {"split", text_or_nil(status.summary)},
      {"tasks", wire::to_value(status.tasks)},
      {"searching", status.searching},
      {"devices", wire::to_value(status.devices)},
      {"excluded", wire::to_value(status.excluded)},
      {"composer", text_or_nil(status.composer)},
      {"retries", status.round},
      {"age_seconds", seconds(status.age)},
      {"took_seconds", seconds(status.took)},
      {"seconds_left", seconds(status.time_left)},
      {"due_seconds", seconds(status.due)},
  };
}

void end_job(Record& record, JobState state, std::string reason, wire::Duration age) {
  record.state = state;
  record.reason = std::move(reason);
  record.took = age;
}

std::string out_of_time(wire::Duration timeout) {
  return fmt::format("it ran out of time (--timeout {})", wire::format_duration(timeout));
}

}  // namespace skep::client
