#include "worker/executer.hpp"

#include <cmath>

#include "client/reputation.hpp"

namespace skep::worker {
namespace {

bool has_ended(const client::Patch& patch, std::int64_t stage) {
  return stage < patch.next_stage && std::ranges::count(patch.stages, stage) == 0;
}

const client::Patch* find_patch(const std::vector<client::Patch>& patches, const client::Run& run) {
  const auto found = std::ranges::find_if(patches, [&](const client::Patch& patch) {
    return patch.run.uid == run.uid && patch.run.round == run.round;
  });
  return found == patches.end() ? nullptr : &*found;
}

}  // namespace

Executer::Executer(const Attempt::Services& services, Policy& policy, Logbook& logbook,
                   const Settings& settings)
    : grid_(services.grid),
      policy_(policy),
      settings_(settings),
      slots_(services, settings.abilities, settings.memory_cap, logbook,
             {.changed = [this] { plan_soon(); },
              .finished = [this](const client::Run& run, std::int64_t stage,
                                 wire::Duration took) { policy_.finished(run, stage, took); },
              .unable = [this](const client::Run& run) { leave_out(run); },
              .run_over = [this](const client::Run& run) { clear_away(run); }}) {}

void Executer::serve(wire::ServerId server) {
  Field& field = fields_[server];
  if (field.mirror) return;
  field.mirror = client::mirror(
      grid_.at(server),
      grid_.root().welcome().guest ? client::kGuestPatchesSpace : client::kPatchesSpace,
      [this, server](const client::Entries& all) { see_patches(server, all); });
}

void Executer::allow(std::int64_t slots, double trust) {
  slots = std::llround(std::ceil(static_cast<double>(slots) * trust));
  if (stopping_ || (slots == allowed_ && trust == trust_)) return;
  allowed_ = slots;
  trust_ = trust;
  plan();  // First, or a waiting claim would get back what is given up.
  slots_.allow(slots);
  plan();
}

void Executer::stop(std::function<void()> done) {
  stopping_ = true;
  plan();
  stopped_ = std::move(done);
  slots_.hand_back();
  plan();
}

void Executer::see_patches(wire::ServerId server, const client::Entries& entries) {
  client::Entries by_age = entries;
  std::ranges::stable_sort(by_age, std::greater(), &wire::Entry::age);
  std::vector<client::Patch>& patches = fields_[server].patches;
  const auto before = std::exchange(patches, client::bodies_of<client::Patch>(by_age));

  slots_.drop([&](const client::Run& run, std::int64_t stage, bool /*started*/) {
    const client::Patch* patch = find_patch(patches, run);
    return run.work == server && (patch == nullptr || has_ended(*patch, stage));
  });
  for (const client::Patch& old : before) {
    if (find_patch(patches, old.run) != nullptr) continue;
    policy_.patch_gone(old.run);
    left_out_.erase(old.run.key());
  }
  plan();
}

bool Executer::can_work_on(const client::Patch& patch) const {
  const std::string& name = grid_.name();
  return !stopping_ && allowed_ > 0 && !(patch.ending && trust_ < client::kReliableTrust) &&
         !left_out_.contains(patch.run.key()) && std::ranges::count(patch.excluded, name) == 0 &&
         client::misfit(name, grid_.root().welcome().guest, settings_.abilities, patch.kind,
                        patch.terms.needs)
             .empty();
}

void Executer::plan_soon() {
  if (std::exchange(plan_posted_, true)) return;
  grid_.loop().post(lifetime_.bind([this] {
    plan_posted_ = false;
    plan();
  }));
}

void Executer::plan() {
  std::vector<const client::Patch*> open;
  for (const auto& [server, field] : fields_) {
    for (const client::Patch& patch : field.patches) {
      if (can_work_on(patch)) open.push_back(&patch);
    }
  }
  const Load load = policy_.choose(open, slots_.hands());

  for (auto& [server, field] : fields_) {
    std::vector<std::string> spaces;
    for (const client::Patch* patch : load.patches) {
      if (load.tasks > 0 && patch->run.work == server) spaces.push_back(patch->run.task_space());
    }
    std::set<std::string> wanted(spaces.begin(), spaces.end());
    if (field.claim && wanted == field.claim_spaces) continue;
    field.claim = nullptr;
    field.claim_spaces = std::move(wanted);
    if (!spaces.empty()) claim(server, std::move(spaces), load.tasks);
  }
  if (stopped_ && slots_.idle()) grid_.loop().post(std::exchange(stopped_, nullptr));
}

void Executer::claim(wire::ServerId server, std::vector<std::string> spaces, std::int64_t tasks) {
  wire::Claim request{.spaces = std::move(spaces), .limit = tasks, .lease = settings_.lease};
  fields_[server].claim = grid_.at(server).ask(
      std::move(request), [this, server](wire::Expected<wire::Granted> granted) {
        // A failure means that those runs are over. The claim stays spent until the patches change.
        if (!granted) return;
        fields_[server].claim = nullptr;
        take(server, *granted);
        plan();
      });
}

void Executer::take(wire::ServerId server, const wire::Granted& granted) {
  const client::Handle lease = grid_.leases(server).keep(
      granted.claim, settings_.lease,
      [this, server, claim = granted.claim] { slots_.claim_lost(server, claim); });
  const std::vector<client::Patch>& patches = fields_[server].patches;
  wire::Batch unwanted;
  for (const wire::Entry& entry : granted.entries) {
    const auto patch = std::ranges::find_if(
        patches, [&](const client::Patch& one) { return one.run.task_space() == entry.space; });
    std::optional<client::Offer> offer = client::body_of<client::Offer>(entry.tuple);
    if (patch == patches.end() || !can_work_on(*patch)) {
      unwanted.changes.emplace_back(wire::Release{granted.claim, {entry.id}});
    } else if (!offer || has_ended(*patch, offer->stage)) {
      unwanted.changes.emplace_back(wire::Complete{granted.claim, {entry.id}});
    } else {
      policy_.claimed(patch->run);
      const bool resumable = entry.used || offer->again;
      slots_.add(*patch, std::move(*offer), resumable, {granted.claim, entry.id, lease});
    }
  }
  if (!unwanted.changes.empty()) grid_.at(server).commit(std::move(unwanted));
}

void Executer::leave_out(const client::Run& run) {
  left_out_.insert(run.key());
  plan();  // First, or the waiting claim would get back what is handed back.
  slots_.drop([&](const client::Run& other, std::int64_t /*stage*/, bool started) {
    return !started && other.key() == run.key();
  });
}

void Executer::clear_away(const client::Run& run) {
  // That is the composer's job, but there may be none online.
  grid_.at(run.work).commit(client::clear_work(run));
}

}  // namespace skep::worker
