#include "tests/storm/owner.hpp"

#include <fmt/core.h>

#include "client/job_tuples.hpp"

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
  const std::int64_t sort = world_.below(4);
  Posted& job = jobs_.emplace_back(Posted{
      .id = fmt::format("job{}", salt),
      .salt = salt,
      .errand = sort == 0   ? commands_errand(1 + world_.below(12))
                : sort == 1 ? sum_errand(1 + world_.below(12))
                            : tally_errand(world_, salt),
      .terms = {.needs = {.guests = sort > 1 && world_.one_in(5)}, .priority = world_.below(2)}});
  if (sort > 1 && world_.one_in(8)) {
    world_.poisoned.insert(salt);
    world_.ever_poisoned.insert(job.id);
  }
  post(job);
}

void Owner::post(Posted& job) {
  world_.note("posting begun", job.id);
  client::Posting posting = client_->prepare(job.id, job.terms);
  client::Order order = job.errand.order;
  if (!job.errand.input.empty())
    order.inputs = posting.store({wire::Content::of(job.errand.input)});
  posting.post(order, "an errand");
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
  const bool lost = world_.blobs_rot && status.reason.find("damaged") != std::string::npos;
  // Failures count if no device with a success was there to try them.
  const bool broken = status.kind == client::kCommandKind &&
                      std::ranges::any_of(status.devices, [&](const auto& share) {
                        return world_.is_broken(share.name);
                      });
  if ((status.state == JobState::failed && !poison && !no_room && !lost && !broken) ||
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
      if (world_.poisoned.contains(job.salt))
        world_.violated(job.id + " is done without its first task");
      if (const std::string fault = job.errand.fault_in(*client_, answer, status); !fault.empty())
        world_.violated(job.id + ": " + fault);
      return world_.note("answer checked: " + status.kind, job.id);
    }
    world_.poisoned.erase(job.salt);
    world_.note("retry", job.id);
    if (world_.blobs_rot && status.reason.find("damaged") != std::string::npos)
      return world_.note("job failed for a lost blob", job.id);
    // Commands fail again at once if only a broken device is back yet.
    if (status.kind == client::kCommandKind) world_.grid.loop().run_for(15s);
    handle.retry();
  }
  world_.violated(job.id + " keeps failing on a healed grid");
}

void Owner::expect_commands_to_pass() {
  const Errand errand = commands_errand(12);
  const client::Job job = client_->prepare("", {}).post(errand.order, "commands");
  std::vector<client::Part> answer;
  const auto watch = [&, limit = world_.now() + kPatience](const client::JobStatus& /*status*/) {
    if (world_.now() > limit) world_.violated("commands never end beside a broken device");
  };
  const client::JobStatus status =
      job.follow({watch, [&](const client::Part& part) { answer.push_back(part); }});
  if (status.state != JobState::done || !errand.fault_in(*client_, answer, status).empty())
    world_.violated("a broken device has spoilt a job: " + status.reason);
  if (!status.excluded.empty()) world_.note("broken device left out", status.excluded.front().name);
  job.remove();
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
  if (std::ranges::any_of(world_.machines,
                          [](const World::Machine& one) { return one.traits.broken; })) {
    expect_commands_to_pass();
    world_.grid.loop().run_for(30s);
  }
  for (const client::Device& device : client_->devices()) {
    if (device.busy > 0) world_.violated(device.name + " is still busy");
    const auto machine = std::ranges::find(world_.machines, device.name, &World::Machine::name);
    if (machine != world_.machines.end() && !device.online)
      world_.violated(device.name + " has not come back");
  }
}

}  // namespace skep::storm
