#include "tests/storm/owner.hpp"

#include <fmt/core.h>

namespace skep::storm {
namespace {

using client::JobState;

constexpr std::size_t kMostJobs = 5;
/// For one job on a healed grid.
constexpr wire::Duration kPatience = 20min;

}  // namespace

void Owner::kill() {
  if (acting_ && !std::exchange(killed_, true)) client_->interrupt();
}

void Owner::act() {
  acting_ = true;
  auto outcome = wire::attempt([this] {
    if (jobs_.empty() || (jobs_.size() < kMostJobs && world_.one_in(3))) {
      add_job();
    } else {
      tend(jobs_[static_cast<std::size_t>(world_.below(std::ssize(jobs_)))]);
    }
    return wire::Ok{};
  });
  acting_ = false;
  // A posting may be refused for want of room, or because a restarted server let an upload go.
  if (!outcome && !outcome.failed_with(wire::Code::interrupted) &&
      !outcome.failed_with(wire::Code::full) && !outcome.failed_with(wire::Code::missing_blob)) {
    world_.violated(fmt::format("a call failed: {}", outcome.error().what()));
  }
  if (!std::exchange(killed_, false)) return;
  world_.grid.cut("owner", true);
  client_.reset();
  world_.grid.cut("owner", false);
  client_ = world_.grid.client("owner");
}

void Owner::add_job() {
  const std::int64_t salt = std::ssize(jobs_) + 1;
  const std::int64_t tasks = 1 + world_.below(world_.one_in(4) ? 12 : 4);
  Posted& job = jobs_.emplace_back(
      Posted{.id = fmt::format("job{}", salt),
             .tally = {salt, tasks, world_.one_in(3) ? 8 : wire::kInlineBytes + 1,
                       1 + world_.below(2 * tasks)},
             .terms = {.needs = {.guests = world_.one_in(5)}, .priority = world_.below(2)}});
  if (world_.one_in(8)) {
    world_.poisoned.insert(salt);
    world_.ever_poisoned.insert(job.id);
  }
  post(job);
}

void Owner::post(Posted& job) {
  world_.note("posting begun", job.id);
  client::Posting posting = client_->prepare(job.id, job.terms);
  const auto inputs = posting.store({wire::Content::of(job.tally.input())});
  posting.post({kTallyKind, wire::to_value(job.tally), inputs}, "a tally");
  if (std::exchange(job.acknowledged, true) && !posting.repeated())
    world_.violated(job.id + " was lost, or made twice");
  world_.note("posting acknowledged", job.id);
}

client::Job Owner::find(const Posted& job) {
  auto found = wire::attempt([&] { return client_->job(job.id); });
  if (found.failed_with(wire::Code::bad_input))
    world_.violated(job.id + " was acknowledged, and is lost");
  return *found;
}

void Owner::tend(Posted& job) {
  if (job.removed) return;
  const std::int64_t choice = world_.below(16);
  if (!job.acknowledged || choice == 0) return post(job);
  const client::Job handle = find(job);
  if (choice == 1) {
    world_.note("cancel", job.id);
    job.cancelled = true;
    if (handle.cancel() && handle.status().state != JobState::cancelled)
      world_.violated(job.id + " was cancelled, and is not");
  } else if (choice == 2) {
    world_.note("remove", job.id);
    job.removed = true;
    handle.remove();
  } else if (choice < 6) {
    if (handle.retry()) world_.note("retry", job.id);
  } else {
    judge(job, handle.status());
  }
}

void Owner::judge(Posted& job, const client::JobStatus& status) {
  if (job.seen && (status.round < job.seen->second ||
                   (status.round == job.seen->second && status.state != job.seen->first)))
    world_.violated(job.id + " has left the final state in which it was seen");
  if (client::is_final(status.state)) job.seen = {status.state, status.round};
  const bool poison = world_.ever_poisoned.contains(job.id) &&
                      status.reason.find("failed 3 times") != std::string::npos;
  const bool no_room =
      !world_.ever_full.empty() && status.reason.starts_with("no device can run it");
  if ((status.state == JobState::failed && !poison && !no_room) ||
      (status.state == JobState::cancelled && !job.cancelled))
    world_.violated(fmt::format("{} ended for no reason: {}", job.id, status.reason));
}

void Owner::see_through(Posted& job) {
  if (!job.acknowledged) post(job);
  const client::Job handle = find(job);
  const wire::Instant limit = world_.now() + kPatience;
  const auto watch = [&](const client::JobStatus& status) {
    if (world_.now() > limit)
      world_.violated(fmt::format("{} never ends; it waits for {}", job.id,
                                  status.waiting_for.value_or("nothing")));
  };
  // A failure from before the cure may still be on its way, so it gets two retries.
  for (int retries = 0; retries <= 2; ++retries) {
    std::vector<client::Part> answer;
    const client::JobStatus status =
        handle.follow({watch, [&](const client::Part& part) { answer.push_back(part); }});
    judge(job, status);
    if (status.state == JobState::done) {
      if (world_.poisoned.contains(job.tally.salt))
        world_.violated(job.id + " is done without its first task");
      if (const std::string fault = job.tally.fault_in(answer, status); !fault.empty())
        world_.violated(job.id + ": " + fault);
      return world_.note("answer checked", job.id);
    }
    world_.poisoned.erase(job.tally.salt);
    world_.note("retry", job.id);
    handle.retry();
  }
  world_.violated(job.id + " keeps failing on a healed grid");
}

void Owner::collect() {
  for (Posted& job : jobs_) {
    if (!job.removed) see_through(job);
  }
  const std::vector<client::JobStatus> listed = client_->jobs();
  for (const Posted& job : jobs_) {
    const auto copies = std::ranges::count(listed, job.id, &client::JobStatus::id);
    if (copies > 1 || (copies == 0 && !job.removed))
      world_.violated(fmt::format("{} is listed {} times", job.id, copies));
    if (copies == 1) find(job).remove();
  }
  world_.grid.loop().run_for(30s);
  for (const client::Device& device : client_->devices()) {
    if (device.busy > 0) world_.violated(device.name + " is still busy");
    const auto machine = std::ranges::find(world_.machines, device.name, &World::Machine::name);
    if (machine != world_.machines.end() && !device.online)
      world_.violated(device.name + " has not come back");
  }
}

}  // namespace skep::storm
