// Bringing the work-space into line with the saved record.

#include <fmt/core.h>

#include "client/placement.hpp"
#include "composer/composition.hpp"
#include "jobs/planner.hpp"
#include "wire/codec.hpp"
#include "wire/limits.hpp"

namespace skep::composer {
namespace {

constexpr double kNoticeableMemory = 0.1;
constexpr std::size_t kLargestSplitOffer = 64 << 10;

/// Of the tasks that can run at once, with their shared inputs on each device.
double memory_share(const client::Patch& patch, const client::Capacity& capacity) {
  if (capacity.memory == 0 || patch.next_stage == 1) return 0;
  const client::Outlook& outlook = patch.outlook;
  const auto running = static_cast<double>(
      outlook.searching ? capacity.slots : std::min(outlook.tasks, capacity.slots));
  const double each =
      static_cast<double>(patch.terms.needs.memory) + static_cast<double>(outlook.cost.bytes);
  const double shared = std::min(running, static_cast<double>(capacity.devices)) *
                        static_cast<double>(outlook.cost.shared_bytes);
  return std::min((running * each + shared) / static_cast<double>(capacity.memory), 1.0);
}

}  // namespace

void Composition::withdraw(const Ledger& before, const Ledger::Round& round) {
  // A late result leaves its task on offer, or with a second holder.
  for (const TaskId task : round.settled) {
    if (ledger_.stage(task.stage) == nullptr) continue;
    withdrawals_.emplace_back(
        wire::Remove{run_.task_space(), client::task_key(task.stage, task.index)});
  }
  for (const std::int64_t stage : before.patch().stages) {
    if (ledger_.stage(stage) != nullptr) continue;
    withdrawals_.emplace_back(wire::Erase{run_.task_space(), client::every<client::Offer>(stage)});
  }
}

void Composition::offer() {
  if (draining_) return read();
  const std::optional<Windows::Due> due = windows_.next();
  if (!due) return put_offers({}, {});
  if (due->stage == kSplitStage) return put_offers(*due, {split_task()});
  make_tasks(due->stage, due->indexes,
             [this, due](std::vector<client::Task> tasks) { put_offers(*due, std::move(tasks)); });
}

void Composition::make_tasks(std::int64_t number, std::vector<std::int64_t> indexes,
                             std::function<void(std::vector<client::Task>)> then) {
  const client::Stage& stage = ledger_.stage(number)->stage;
  if (const Conductor* conductor = conductor_for(ledger_.record().conducting))
    return then(conductor->tasks(order_, stage, indexes));
  const auto made = [this, count = indexes.size(),
                     then = std::move(then)](const jobs::Outcome& outcome) {
    if (outcome.verdict != client::Verdict::done) return strike(outcome);
    auto tasks =
        wire::attempt([&] { return wire::from_value<std::vector<client::Task>>(outcome.value); });
    if (!tasks || tasks->empty() || tasks->size() > count)
      return strike({client::Verdict::crashed, "it made no tasks"});
    then(std::move(*tasks));
  };
  step_ = services_.calls.call({order_.kind, jobs::TasksCall{order_, stage, std::move(indexes)}},
                               stage.sources, made);
}

wire::Put Composition::put_offer(TaskId id, client::Task task, const Windows::Due& due) const {
  const client::Trouble trouble = ledger_.trouble(id);
  const client::Stage& stage = ledger_.stage(id.stage)->stage;
  client::Offer offer{
      .stage = id.stage,
      .index = id.index,
      .generation = trouble.generation,
      .task = std::move(task),
      .alone = trouble.deaths >= kDeathsUntilAlone,
      .again = epoch_ != 1 || id.index < due.offered_below,
      .after = stage.tasks ? std::optional(*stage.tasks - id.index - 1) : std::nullopt,
      .work = stage.cost.work};
  const client::Record& record = ledger_.record();
  std::vector<std::string> shunned = trouble.tried;
  const bool second_opinion = !trouble.doubted.empty() && !ledger_.proven_online().empty();
  if (second_opinion) shunned = ledger_.unproven_online();
  if (stage.tolerant && run_.round > 0 && !second_opinion) {
    // A retry goes first to the devices that have not only failed.
    std::ranges::copy_if(
        ledger_.unproven_online(), std::back_inserter(shunned),
        [&](const std::string& device) { return record.devices.contains(device); });
  }
  if (trouble.generation == 0 && shunned.empty())
    return client::put_offer(run_, offer, !due.replace);
  bool someone_else = false;
  for (const client::Presence& device :
       client::fit_executers(online_, record.kind, record.terms.needs)) {
    // If this task does bring devices down, let it not be a server.
    if (offer.alone && device.has(client::Role::space)) shunned.push_back(device.name);
    someone_else = someone_else || (std::ranges::count(shunned, device.name) == 0 &&
                                    !record.excluded.contains(device.name));
  }
  if (someone_else) offer.shunned = std::move(shunned);
  offer.second_opinion = second_opinion && !offer.shunned.empty();
  return client::put_offer(run_, offer, !due.replace);
}

void Composition::note_second_opinion() {
  const std::vector<std::string> proven = ledger_.proven_online();
  if (proven.empty()) return;
  if (!second_opinions_for_) second_opinions_for_ = proven;
  std::erase_if(*second_opinions_for_,
                [&](const std::string& name) { return std::ranges::count(proven, name) == 0; });
}

client::Task Composition::split_task() const {
  wire::Value call = wire::to_value(jobs::SplitCall{order_, capacity_});
  // An executer that is given nothing reads the order and the devices for itself.
  if (wire::encode(call).size() > kLargestSplitOffer) return {};
  return {std::move(call)};
}

void Composition::tell_patch(wire::Batch& batch) {
  client::Patch patch = ledger_.patch(online_);
  const wire::Value facts = wire::to_value(patch);
  const bool changed = std::exchange(patch_, facts) != facts;
  const wire::Instant now = services_.grid.loop().now();
  if (!changed && now - told_at_ < jobs::kOutlookInterval) return;
  patch.outlook = forecast_.outlook(ledger_.record(), capacity_.crew);
  // In the last tasks, only a job that fills memory has news: the room that it leaves.
  const bool makes_room = told_.memory_share > kNoticeableMemory &&
                          patch.outlook.tasks < std::min(told_.tasks, capacity_.slots);
  if (!changed && !makes_room && !jobs::worth_telling(told_, patch.outlook)) return;
  patch.outlook.memory_share = memory_share(patch, capacity_);
  patch.placement = client::place_in_two_levels(run_.uid, "", capacity_.crew);
  told_ = patch.outlook;
  told_at_ = now;
  batch.changes.emplace_back(client::put_keyed(client::kPatchesSpace, run_.key(), patch));
  if (patch.terms.needs.guests && ledger_.stage(kSplitStage) == nullptr &&
      run_.work == services_.grid.root_id()) {
    batch.changes.emplace_back(client::put_keyed(client::kGuestPatchesSpace, run_.key(), patch));
  }
}

void Composition::put_offers(Windows::Due due, std::vector<client::Task> tasks) {
  // The guard holds while the space exists, so a composer that was left behind revives nothing.
  wire::Batch batch{.guards = {wire::HasVersion{run_.task_space(), "none"}},
                    .changes = std::exchange(withdrawals_, {})};
  tell_patch(batch);

  std::size_t count = 0;
  for (std::size_t bytes = 0; count < tasks.size() && bytes < wire::limits::kPageBytes; ++count) {
    const TaskId task{due.stage, due.indexes[count]};
    if (!ledger_.trouble(task).doubted.empty()) note_second_opinion();
    wire::Put put = put_offer(task, std::move(tasks[count]), due);
    auto size = wire::attempt([&] { return wire::checked_size(put.tuple); });
    if (!size) return fail(fmt::format("a task cannot be offered: {}", size.error().what()));
    bytes += *size;
    batch.changes.emplace_back(std::move(put));
  }
  due.indexes.resize(count);
  if (batch.changes.empty()) return read();

  const auto offered = [this, due = std::move(due)](wire::Expected<wire::Applied> applied) {
    if (applied.failed_with(wire::Code::missing_blob)) {
      return fail(fmt::format("a task cannot be offered: {}", applied.error().what()));
    }
    if (!applied) return recover(applied.error());
    if (!due.indexes.empty()) windows_.offered(due);
    offer();
  };
  work().commit(std::move(batch), lifetime_.bind(offered));
}

}  // namespace skep::composer
