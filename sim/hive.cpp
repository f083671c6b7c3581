#include "sim/hive.hpp"

#include <fmt/core.h>

#include "jobs/planner.hpp"
#include "sim/bee.hpp"
#include "wire/limits.hpp"

namespace skep::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kFineTasks = 128;
constexpr std::size_t kMostOpenJobs = 256;

}  // namespace

Hive::Hive(const Setting& given, const Arm& chosen, const std::vector<Arrival>& arrivals,
           std::uint64_t seed)
    : setting(given),
      arm(chosen),
      chance(seed),
      one_way_(wire::to_duration(given.scenario.rtt / 2)),
      unfinished_(arrivals.size()),
      spaces_(static_cast<std::size_t>(given.scenario.spaces)),
      composers_(static_cast<std::size_t>(given.workers) + 1) {
  for (std::size_t worker = 0; worker < static_cast<std::size_t>(setting.workers); ++worker) {
    bees_.push_back(std::make_unique<Bee>(*this, worker));
    for (WorkSpace& space : spaces_) space.watchers.push_back(bees_.back().get());
  }
  for (const Arrival& arrival : arrivals) jobs_.push_back({.id = jobs_.size(), .arrival = arrival});
}

Hive::~Hive() = default;

std::vector<double> Hive::run() {
  if (!jobs_.empty())
    calendar.after(wire::to_duration(jobs_.front().arrival.time) + one_way_,
                   [this] { post(jobs_.front()); });
  if (setting.scenario.asleep > 0) tick();
  while (unfinished_ > 0 && calendar.run_next()) {
  }
  std::vector<double> turnarounds;
  turnarounds.reserve(jobs_.size());
  for (const Job& job : jobs_) turnarounds.push_back(job.turnaround.value());
  return turnarounds;
}

// Where nobody sleeps no lease would lapse, so the renewals are left out.
wire::Duration Hive::lease() const {
  return setting.scenario.asleep > 0 ? wire::Claim().lease : wire::limits::kLongest;
}

void Hive::tick() {
  for (std::size_t space = 0; space < spaces_.size(); ++space)
    use_space(space, [](space::Engine& /*only time passes*/) {});
  calendar.after(250ms, [this] { tick(); });
}

void Hive::use_space(std::size_t space, const std::function<void(space::Engine&)>& request) {
  space::Engine& engine = spaces_[space].engine;
  engine.advance(calendar.now());
  try {
    request(engine);
  } catch (const wire::Error& error) {
    if (error.code() != wire::Code::no_space) throw;
  }
  for (space::Engine::Answer& answer : engine.take_answers()) {
    send([this, space, answer = std::move(answer)]() mutable {
      Bee& bee = *bees_[static_cast<std::size_t>(answer.ticket.session)];
      bee.answered(space, std::move(answer));
    });
  }
}

Hive::Task Hive::task_of(const wire::Entry& entry, wire::ClaimId claim) {
  const auto field = [&](std::size_t place) { return entry.tuple[place].as<std::int64_t>(); };
  return {&jobs_[static_cast<std::size_t>(field(0))], field(1), field(2), claim, entry.id};
}

void Hive::post(Job& job) {
  if (job.id + 1 < jobs_.size()) {
    Job& next = jobs_[job.id + 1];
    calendar.after(wire::Instant(wire::to_duration(next.arrival.time)) + one_way_ - calendar.now(),
                   [this, &next] { post(next); });
  }
  spaces_[job.arrival.space].backlog.push_back(&job);
  open_backlog(job.arrival.space);
}

void Hive::open_backlog(std::size_t number) {
  WorkSpace& space = spaces_[number];
  // Oldest first never gets past as many jobs as there are slots, so it is spared the sight of
  // more.
  const bool in_order = !arm.habits.profit && !arm.habits.equal_shares;
  const auto slots =
      static_cast<std::size_t>(setting.workers * std::ranges::max(setting.scenario.slots));
  if (space.backlog.empty() || (in_order && space.jobs.size() > 2 * slots)) return;
  if (!in_order && space.jobs.size() == kMostOpenJobs) {
    throw wire::BadInput(
        fmt::format("with {} workers under the policy {}, jobs come faster than they end; add "
                    "workers, or raise the interarrival time",
                    setting.workers, arm.name));
  }
  Job& job = *space.jobs.emplace_back(space.backlog.front());
  space.backlog.pop_front();
  job.opened = calendar.now();
  // The round stands in for an id, which is quicker to compare than a text.
  client::Patch patch{.run = {.round = static_cast<std::int64_t>(job.id),
                              .work = wire::ServerId{static_cast<std::int64_t>(job.arrival.space)}},
                      .stages = {client::kSplitStage}};
  if (job.arrival.deadline) patch.terms.deadline = wire::to_duration(*job.arrival.deadline);
  job.task_space = patch.run.task_space();
  job.left = 1;
  tell(job, std::move(patch));
  offer(job, client::kSplitStage, 1);
}

std::vector<client::Pace> Hive::crew() {
  std::vector<client::Pace> paces;
  paces.reserve(bees_.size());
  for (const auto& bee : bees_) {
    if (bee->online()) paces.push_back(bee->pace());
  }
  return paces;
}

void Hive::split(Job& job) {
  const Scenario& scenario = setting.scenario;
  client::Capacity capacity{.slots = 0, .crew = crew()};
  for (const client::Pace& pace : capacity.crew) capacity.slots += pace.slots;
  capacity.slots = std::max<std::int64_t>(capacity.slots, 1);
  job.cost = {.work = job.arrival.size,
              .shared_bytes = std::llround(scenario.shared_megabytes * 1e6)};
  const std::int64_t tasks = arm.splitting == Arm::Splitting::planner
                                 ? jobs::plan_split({job.cost}, capacity).tasks
                             : arm.splitting == Arm::Splitting::fine  ? kFineTasks
                             : arm.splitting == Arm::Splitting::whole ? 1
                                                                      : capacity.slots;
  job.cost.work /= static_cast<double>(tasks);
  double total = 0;
  for (std::int64_t task = 0; task < tasks; ++task)
    total += job.work.emplace_back(1 + chance.between(-1, 1) * scenario.variation);
  for (double& work : job.work) work *= job.arrival.size / total;
  job.reported.resize(job.work.size());
  job.spared.resize(job.work.size());
  job.left = tasks;

  client::Patch patch = *job.patch;
  patch.stages = {1};
  patch.next_stage = 2;
  tell(job, std::move(patch));
  offer(job, 1, tasks);
}

void Hive::offer(Job& job, std::int64_t stage, std::int64_t tasks) {
  wire::Batch batch{.changes = {wire::MakeSpace{job.task_space}}};
  for (std::int64_t task = 0; task < tasks; ++task) {
    batch.changes.emplace_back(wire::Put{
        .space = job.task_space, .tuple = {static_cast<std::int64_t>(job.id), stage, task}});
  }
  use_space(job.arrival.space, [&](space::Engine& engine) { engine.apply(std::move(batch)); });
}

void Hive::report(const Task& task) {
  Job& job = *task.job;
  if (job.turnaround) return;
  use_space(job.arrival.space, [&](space::Engine& engine) {
    // A spare or late result leaves the task with another holder, or on offer.
    const bool holds = engine.lease(task.claim) != nullptr;
    engine.apply(
        {.changes = {holds ? wire::Change(wire::Complete{task.claim, {task.tuple}})
                           : wire::Erase{job.task_space, {wire::Any{}, task.stage, task.index}}}});
  });
  if (task.stage == client::kSplitStage) return job.work.empty() ? split(job) : void();
  auto reported = job.reported[static_cast<std::size_t>(task.index)];
  if (reported) return;
  reported = true;
  ++job.uncomposed;
  compose_soon(job);
}

void Hive::finish(Job& job) {
  job.turnaround =
      wire::to_seconds((calendar.now() + one_way_).time_since_epoch()) - job.arrival.time;
  --unfinished_;
  std::erase(spaces_[job.arrival.space].jobs, &job);
  patches_changed(job.arrival.space);
  use_space(job.arrival.space, [&](space::Engine& engine) {
    engine.apply({.changes = {wire::DropSpace{job.task_space}}});
  });
  open_backlog(job.arrival.space);
}

void Hive::tell(Job& job, client::Patch patch) {
  patch.outlook = jobs::outlook_for({.tasks = job.left, .cost = job.cost}, crew());
  job.patch = std::make_shared<client::Patch>(std::move(patch));
  job.told = calendar.now();
  patches_changed(job.arrival.space);
}

void Hive::patches_changed(std::size_t space) {
  std::vector<worker::Sighting> patches;
  for (const Job* job : spaces_[space].jobs) patches.push_back({job->patch, job->opened});
  spaces_[space].patches =
      std::make_shared<const std::vector<worker::Sighting>>(std::move(patches));
  ++spaces_[space].revision;
  for (Bee* bee : std::exchange(spaces_[space].watchers, {})) show_patches(space, *bee);
}

void Hive::show_patches(std::size_t space, Bee& bee) {
  send([space, &bee, patches = spaces_[space].patches] { bee.see(space, patches); });
  calendar.after(2 * one_way_, [this, space, &bee, seen = spaces_[space].revision] {
    seen == spaces_[space].revision ? spaces_[space].watchers.push_back(&bee)
                                    : show_patches(space, bee);
  });
}

void Hive::advertise(const worker::Forager::Dance& dance) {
  adverts_[dance.advert.run] = {dance.advert.profit, calendar.now() + dance.lifetime};
  show_adverts();
  calendar.after(dance.lifetime, [this] { show_adverts(); });
}

void Hive::show_adverts() {
  std::erase_if(adverts_,
                [this](const auto& entry) { return entry.second.second <= calendar.now(); });
  std::vector<client::Advert> board;
  board.reserve(adverts_.size());
  for (const auto& [run, advert] : adverts_) board.push_back({run, advert.first});
  send([this, board = std::move(board)] {
    for (const auto& bee : bees_) bee->hear(board);
  });
}

}  // namespace skep::sim
