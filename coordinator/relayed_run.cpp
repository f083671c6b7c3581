// Claiming blocks of tasks upstream, and offering them to the members.

#include "coordinator/relayed_run.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/capacity.hpp"
#include "jobs/planner.hpp"

namespace skep::coordinator {
namespace {

/// Besides a task for each slot, the stock lasts this many round trips, and this many seconds.
constexpr double kStockRoundTrips = 2;
constexpr double kStockSeconds = 0.05;
constexpr std::int64_t kMostStockPerSlot = 256;
/// Claims on their way at once, so that a long link is not used in lockstep.
constexpr std::size_t kClaimsInFlight = 4;
constexpr int kAuditsPerLease = 4;
/// What a crashed coordinator leaves behind goes after this long.
constexpr wire::Duration kLocalLifetime = std::chrono::minutes(10);

}  // namespace

RelayedRun::RelayedRun(client::Grid& grid, client::Blobs& blobs, wire::Duration lease,
                       const client::Patch& patch, const std::vector<client::Presence>& members,
                       std::function<void()> no_room)
    : grid_(grid),
      blobs_(blobs),
      lease_(lease),
      no_room_(std::move(no_room)),
      patch_(patch),
      local_(patch.run),
      on_offer_(patch.outlook.tasks),
      inputs_(grid, blobs),
      reporter_(grid, [](const client::Run& /*its patch is about to go*/) {}),
      audit_(grid.loop()) {
  // No two relays of a run share a space, so nothing that one leaves behind can reach another.
  local_.uid += fmt::format("-{:x}", grid.loop().random());
  local_.work = local_.results = blobs.local_server().value();
  wire::Batch batch;
  keep_spaces(batch);
  local().commit(std::move(batch),
                 lifetime_.bind([this](const auto& /*made*/) { follow_members(); }));
  audit_.start(lease_ / kAuditsPerLease, [this] { audit(); });
  update(patch, members, false);
}

RelayedRun::~RelayedRun() {
  lifetime_.renew();
  claims_.clear();
  withdraw([](const std::string& /*key*/, const Task& /*task*/) { return true; });
  local().commit(
      {.changes = {wire::Remove{client::kRelayedSpace, local_.key()},
                   wire::DropSpace{local_.task_space()}, wire::DropSpace{local_.report_space()},
                   wire::DropSpace{local_.job_space()}}});
}

void RelayedRun::keep_spaces(wire::Batch& batch) const {
  for (const std::string& space :
       {local_.task_space(), local_.report_space(), local_.job_space()}) {
    batch.changes.emplace_back(wire::MakeSpace{space, std::max(kLocalLifetime, lease_)});
  }
}

void RelayedRun::update(const client::Patch& patch, const std::vector<client::Presence>& members,
                        bool ready) {
  on_offer_ = patch.stages == patch_.stages ? std::min(on_offer_, patch.outlook.tasks)
                                            : patch.outlook.tasks;
  patch_ = patch;
  ready_ = ready;
  client::Patch copy = patch;
  copy.run = local_;
  copy.origin = patch.run;
  const client::Capacity capacity = client::capacity_for(copy, members);
  has_crew_ = !capacity.crew.empty();
  copy.outlook = outlook_ = jobs::outlook_for(patch.outlook, capacity.crew);
  if (const wire::Value now = wire::to_value(copy); std::exchange(published_, now) != now) {
    wire::Put put = client::put_keyed(client::kRelayedSpace, local_.key(), copy);
    put.fleeting = true;
    local().commit({.changes = {std::move(put)}});
  }
  withdraw([this](const std::string& /*key*/, const Task& task) {
    return task.offer.stage < patch_.next_stage &&
           std::ranges::count(patch_.stages, task.offer.stage) == 0;
  });
  if (!has_crew_ || !ready_) claims_.clear();
  restock();
}

std::int64_t RelayedRun::shortfall() const {
  const double seconds =
      kStockRoundTrips * wire::to_seconds(grid_.at(patch_.run.work).round_trip()) + kStockSeconds;
  double reserve = outlook_.cost.work > 0
                       ? std::min(outlook_.rate * seconds,
                                  static_cast<double>(kMostStockPerSlot * outlook_.slots))
                       : 0;
  // A long task's inputs take a while to cross, so the next ones come while it runs.
  if (outlook_.cost.bytes > wire::kInlineBytes)
    reserve = std::max(reserve, static_cast<double>(outlook_.slots));
  double wanted = static_cast<double>(outlook_.slots) + reserve;
  // It takes no more than its share of what is left, so that it does not end long after the others.
  const double share =
      std::min(outlook_.rate / patch_.outlook.rate, 1.0) * static_cast<double>(on_offer_ + stock_);
  if (!outlook_.searching)
    wanted = std::min(wanted, std::max(share, static_cast<double>(outlook_.slots)));
  std::int64_t asked = 0;
  for (const auto& [serial, claim] : claims_) asked += claim.first;
  return static_cast<std::int64_t>(wanted) - stock_ - asked;
}

void RelayedRun::restock() {
  if (!has_crew_ || !ready_ || claims_.size() == kClaimsInFlight ||
      grid_.loop().now() < resting_until_)
    return;
  // Results that cannot get through must not pile up without end.
  if (std::ssize(tasks_) - stock_ > kMostStockPerSlot * outlook_.slots ||
      std::ssize(uploads_) > 2 * outlook_.slots)
    return;
  const std::int64_t tasks = shortfall();
  if (tasks <
      std::max<std::int64_t>(1, claims_.empty() ? 0 : stock_ / std::int64_t{kClaimsInFlight}))
    return;
  const wire::Claim request{.spaces = {patch_.run.task_space()},
                            .limit = tasks,
                            .lease = lease_,
                            .note = outlook_.speed / static_cast<double>(outlook_.slots)};
  const std::int64_t serial = ++serial_;
  claims_[serial] = {tasks,
                     upstream().ask(request, [this, serial](wire::Expected<wire::Granted> granted) {
                       if (!granted) return;  // The run is over.
                       claims_.erase(serial);
                       take(*granted);
                       offer_arrivals();
                       restock();
                     })};
}

void RelayedRun::take(const wire::Granted& granted) {
  const auto lost = [this, claim = granted.claim] {
    withdraw([claim](const std::string& /*key*/, const Task& task) {
      return task.holding.claim == claim;
    });
    restock();
  };
  const client::Handle lease =
      grid_.leases(patch_.run.work).keep(granted.claim, lease_, lifetime_.bind(lost));
  for (const wire::Entry& entry : granted.entries) {
    std::optional<client::Offer> offer = client::body_of<client::Offer>(entry.tuple);
    if (!offer) {
      upstream().commit({.changes = {wire::Complete{granted.claim, {entry.id}}}});
      continue;
    }
    if (patch_.stages.size() == 1)
      on_offer_ = std::min(on_offer_, offer->after.value_or(on_offer_));
    const worker::Holding holding{granted.claim, entry.id, lease};
    if (const auto known = tasks_.find(entry.key); known != tasks_.end()) {
      if (known->second.phase == Phase::offered &&
          known->second.offer.generation == offer->generation) {
        known->second.holding = holding;
        continue;
      }
      stock_ -= std::int64_t{known->second.phase != Phase::reporting};
      tasks_.erase(known);
    }
    Task& task = tasks_[entry.key];
    task.holding = holding;
    task.resumable = offer->again = entry.used || offer->again;
    task.fetching = inputs_.fetch_ahead(offer->task.inputs);
    task.offer = std::move(*offer);
    arrivals_.push_back(entry.key);
    ++stock_;
  }
}

void RelayedRun::offer_arrivals() {
  wire::Batch batch;
  for (; !arrivals_.empty() && !bringing_; arrivals_.pop_front()) {
    const auto found = tasks_.find(arrivals_.front());
    if (found == tasks_.end() || found->second.phase != Phase::arriving) continue;
    Task& task = found->second;
    if (std::exchange(task.resumable, false)) {
      bring_checkpoint(task);
    } else if (inputs_.localise(task.offer.task.inputs)) {
      wire::Put put = client::put_offer(local_, task.offer, false);
      put.fleeting = true;
      batch.changes.emplace_back(std::move(put));
      task.phase = Phase::offered;
      task.unheld = grid_.loop().now();
      task.fetching = nullptr;
    } else {
      bringing_ = true;
      inputs_.bring(task.offer.task.inputs, [this](const wire::Expected<wire::Ok>& brought) {
        bringing_ = false;
        if (!brought) {
          wire::log_warning(fmt::format("job {}: cannot relay its inputs: {}", local_.job,
                                        brought.error().what()));
          if (!brought.failed_with(wire::Code::missing_blob)) no_room_();
          resting_until_ = grid_.loop().now() + lease_;
          withdraw([](const std::string& /*key*/, const Task& other) {
            return other.phase == Phase::arriving;
          });
        }
        offer_arrivals();
      });
      break;
    }
  }
  if (!batch.changes.empty()) local().commit(std::move(batch));
}

void RelayedRun::bring_checkpoint(Task& task) {
  const auto go_on = [this, &task, key = client::task_key(task.offer.stage, task.offer.index)] {
    task.passing = nullptr;
    arrivals_.push_front(key);
    grid_.loop().post(lifetime_.bind([this] { offer_arrivals(); }));
  };
  const auto bring = [this, &task, go_on](wire::Expected<std::vector<wire::Content>> state) {
    task.offer.again = static_cast<bool>(state);
    if (!state) return go_on();
    // One that a member saved before the task went elsewhere would outrank this one.
    local().commit(
        {.changes = {wire::Remove{local_.job_space(), task.upstream_checkpoints->key()}}});
    task.local_checkpoints = std::make_unique<worker::Checkpoints>(
        grid_, blobs_, local_, client::Checkpoint{task.offer.stage, task.offer.index});
    task.local_checkpoints->save(std::move(state->front()));
    task.local_checkpoints->when_saved(go_on);
  };
  upstream_checkpoints(task).load(
      [this, &task, go_on, bring](const std::optional<wire::Piece>& state) {
        task.offer.again = false;
        if (!state) return go_on();
        task.passing = blobs_.fetch({*state}, bring);
      });
}

void RelayedRun::withdraw(const std::function<bool(const std::string&, const Task&)>& chosen) {
  wire::Batch copies;
  wire::Batch originals;
  std::erase_if(tasks_, [&](const auto& entry) {
    const auto& [key, task] = entry;
    if (task.phase == Phase::reporting || !chosen(key, task)) return false;
    copies.changes.emplace_back(wire::Remove{local_.task_space(), key});
    originals.changes.emplace_back(wire::Release{task.holding.claim, {task.holding.tuple}});
    --stock_;
    return true;
  });
  if (copies.changes.empty()) return;
  local().commit(std::move(copies));
  upstream().commit(std::move(originals));
}

void RelayedRun::audit() {
  audit_.start(lease_ / kAuditsPerLease, [this] { audit(); });
  wire::Batch batch;
  keep_spaces(batch);
  local().commit(std::move(batch));
  wire::Read read = client::read_now(local_.task_space());
  read.claimed = true;
  listing_ = client::list_all(local(), read, [this](wire::Expected<client::Entries> copies) {
    if (!copies) return;
    const wire::Instant now = grid_.loop().now();
    for (const wire::Entry& copy : *copies) {
      if (const auto task = tasks_.find(copy.key); copy.held && task != tasks_.end())
        task->second.unheld = now;
    }
    withdraw([&](const std::string& /*key*/, const Task& task) {
      return task.phase == Phase::offered && now - task.unheld >= lease_;
    });
    restock();
  });
}

}  // namespace skep::coordinator
