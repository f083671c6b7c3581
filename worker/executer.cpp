#include "worker/executer.hpp"

#include <algorithm>
#include <cmath>

#include "client/placement.hpp"
#include "client/reputation.hpp"
#include "worker/spares.hpp"

namespace skep::worker {
namespace {

/// What a composer saw of the grid is good for splitting a job for this long.
constexpr wire::Duration kFreshCapacity = std::chrono::seconds(1);

bool has_ended(const client::Patch& patch, std::int64_t stage) {
  return stage < patch.next_stage && std::ranges::count(patch.stages, stage) == 0;
}

bool is_relayed(const Sighting& sighting) { return sighting.patch->origin.has_value(); }

const client::Patch* find_patch(const std::vector<Sighting>& patches, const client::Run& run) {
  const auto found =
      std::ranges::find_if(patches, [&](const Sighting& one) { return one.patch->run.is(run); });
  return found == patches.end() ? nullptr : found->patch.get();
}

}  // namespace

Executer::Executer(const Attempt::Services& services, Logbook& logbook, const Settings& settings)
    : grid_(services.grid),
      history_(services.history),
      settings_(settings),
      forager_(grid_.name(), history_, services.blobs.local_server(),
               static_cast<std::uint64_t>(grid_.loop().random()),
               {.adverts = is_trusted(), .spares = is_trusted()}),
      furthest_(grid_.root_id()),
      next_plan_(grid_.loop()),
      slots_(services, settings.abilities, settings.memory_cap, logbook, forager_,
             {.changed = [this] { plan_soon(); },
              .unable = [this](const client::Run& run) { leave_out(run); },
              // That is the composer's job, but there may be none online.
              .run_over =
                  [this](const client::Run& run) {
                    grid_.at(run.work).commit(client::clear_work(run));
                  },
              .no_room = settings.no_room}) {
  if (!is_trusted()) return;
  adverts_ =
      client::mirror(grid_.root(), client::kAdvertsSpace, [this](const client::Entries& all) {
        forager_.hear(client::bodies_of<client::Advert>(all));
      });
}

void Executer::serve(const std::vector<wire::ServerId>& servers) {
  for (auto& [server, space] : spaces_) {
    if (std::ranges::count(servers, server) > 0 || !std::exchange(space.mirror, nullptr)) continue;
    see_patches(server, {});
    links_changed();
  }
  for (const wire::ServerId server : servers) {
    WorkSpace& space = spaces_[server];
    if (space.mirror) continue;
    space.mirror = client::mirror(
        grid_.at(server), guest() ? client::kGuestPatchesSpace : client::kPatchesSpace,
        [this, server](const client::Entries& all) { see_patches(server, all); });
  }
}

void Executer::links_changed() {
  look_again();  // First, or the waiting claim would get back what is given up.
  slots_.release_stranded();
  plan();
}

void Executer::allow(std::int64_t slots, double trust) {
  slots = std::llround(std::ceil(static_cast<double>(slots) * trust));
  if (stopping_ || (slots == allowed_ && trust == trust_)) return;
  allowed_ = slots;
  trust_ = trust;
  look_again();  // First, or a waiting claim would get back what is given up.
  slots_.allow(slots);
  plan();
}

void Executer::set_abilities(client::Abilities abilities) {
  settings_.abilities = std::move(abilities);
  look_again();
}

void Executer::stop(std::function<void()> done) {
  stopping_ = true;
  look_again();
  stopped_ = std::move(done);
  slots_.stop();
  plan();
}

std::vector<Sighting> Executer::sightings_in(const client::Entries& entries) const {
  std::vector<Sighting> patches;
  for (const wire::Entry& entry : entries) {
    auto patch = client::body_of<client::Patch>(entry.tuple);
    if (patch)
      patches.push_back(
          {std::make_shared<client::Patch>(std::move(*patch)), grid_.loop().now() - entry.age});
  }
  return patches;
}

void Executer::see_patches(wire::ServerId server, const client::Entries& entries) {
  std::vector<Sighting>& patches = spaces_[server].patches;
  const std::vector<Sighting> before = std::exchange(patches, sightings_in(entries));
  std::ranges::copy_if(before, std::back_inserter(patches), is_relayed);
  if (before.empty() && !patches.empty()) settings_.job_started();
  tidy(server, before);
}

void Executer::set_locality(const Locality& locality) {
  const bool linked = locality.coordinator && grid_.at(*locality.coordinator).connected();
  if (locality == locality_ && linked == (relay_mirror_ != nullptr)) return;
  if (!linked || locality.coordinator != locality_.coordinator ||
      locality.appointment != locality_.appointment) {
    relay_mirror_ = nullptr;
    leave_relay();
  }
  locality_ = locality;
  forager_.set_cluster(locality.cluster);
  if (linked && !relay_mirror_) {
    relay_mirror_ = client::mirror(grid_.at(*locality.coordinator), client::kRelayedSpace,
                                   [this](const client::Entries& all) { see_relayed(all); });
  }
  look_again();
}

void Executer::see_relayed(const client::Entries& entries) {
  const auto relaying = client::bodies_of<client::Relaying>(entries);
  if (relaying.empty() || relaying.front().appointment != locality_.appointment)
    return leave_relay();
  relay_open_ = true;
  std::vector<Sighting>& patches = spaces_[*locality_.coordinator].patches;
  const std::vector<Sighting> before = patches;
  std::erase_if(patches, is_relayed);
  for (Sighting& copy : sightings_in(entries)) {
    if (!is_relayed(copy)) continue;
    // The job's age and due time count from its own patch.
    for (const Sighting& original : spaces_[copy.patch->origin->work].patches) {
      if (original.patch->run.is(*copy.patch->origin)) copy.opened = original.opened;
    }
    patches.push_back(std::move(copy));
  }
  tidy(*locality_.coordinator, before);
}

void Executer::leave_relay() {
  if (!std::exchange(relay_open_, false)) return;
  std::vector<Sighting>& patches = spaces_[*locality_.coordinator].patches;
  const std::vector<Sighting> before = patches;
  std::erase_if(patches, is_relayed);
  for (const Sighting& copy : before) {
    if (!is_relayed(copy)) continue;
    const client::Run& origin = *copy.patch->origin;
    // The coordinator's claim would lapse, and another device would start the task anew.
    for (std::string& key :
         slots_.bypass(copy.patch->run, open_patch(origin.work, origin.task_space()))) {
      const wire::Claim request{.spaces = {origin.task_space()},
                                .lease = settings_.lease,
                                .note = history_.known().speed_at(copy.patch->kind),
                                .seize = std::move(key)};
      grid_.at(origin.work)
          .call(request, lifetime_.bind([this, origin](wire::Expected<wire::Granted> granted) {
            if (granted && !granted->entries.empty()) regain(origin, *granted);
          }));
    }
  }
  tidy(*locality_.coordinator, before);
}

void Executer::tidy(wire::ServerId server, const std::vector<Sighting>& before) {
  const std::vector<Sighting>& patches = spaces_[server].patches;
  slots_.drop([&](const client::Run& run, std::int64_t stage, bool /*started*/) {
    const client::Patch* patch = find_patch(patches, run);
    return run.work == server && (patch == nullptr || has_ended(*patch, stage));
  });
  for (const Sighting& old : before) {
    if (find_patch(patches, old.patch->run) == nullptr) left_out_.erase(old.patch->run.key());
  }
  std::multimap<wire::Instant, const client::Patch*> by_age;
  for (const auto& [other, space] : spaces_) {
    for (const Sighting& one : space.patches) {
      if (!is_relayed(one)) by_age.emplace(one.opened, one.patch.get());
    }
  }
  unready_ = client::runs_waiting_for_memory(by_age);
  look_again();
}

bool Executer::can_work_on(const client::Patch& patch) const {
  const std::string& name = grid_.name();
  // A job is split directly, which is one small task.
  if (relay_open_ && !locality_.near.contains(patch.run.work) && patch.next_stage > 1 &&
      !patch.reserved)
    return false;
  if (unready_.contains(patch.run.key()) || slots_.is_stranded(patch.run)) return false;
  return !stopping_ && allowed_ > 0 && (!patch.ending || trust_ >= client::kReliableTrust) &&
         !left_out_.contains(patch.run.key()) && std::ranges::count(patch.excluded, name) == 0 &&
         client::misfit(name, guest(), settings_.abilities, patch.kind, patch.terms.needs).empty();
}

std::shared_ptr<const client::Patch> Executer::open_patch(wire::ServerId server,
                                                          const std::string& task_space) const {
  if (!spaces_.contains(server)) return nullptr;
  for (const Sighting& one : spaces_.at(server).patches) {
    if (one.patch->run.task_space() == task_space && can_work_on(*one.patch)) return one.patch;
  }
  return nullptr;
}

void Executer::look_again() {
  std::optional<wire::ServerId> furthest;
  for (const auto& [server, space] : spaces_) {
    std::vector<Sighting> open = space.patches;
    std::erase_if(open, [this](const Sighting& one) { return !can_work_on(*one.patch); });
    forager_.see(server, open);
    if (!open.empty() &&
        (!furthest || grid_.at(server).round_trip() > grid_.at(*furthest).round_trip()))
      furthest = server;
  }
  furthest_ = furthest.value_or(grid_.root_id());
  plan();
}

void Executer::plan_soon() {
  if (std::exchange(plan_posted_, true)) return;
  grid_.loop().post(lifetime_.bind([this] {
    plan_posted_ = false;
    plan();
  }));
}

void Executer::plan() {
  const wire::Instant now = grid_.loop().now();
  history_.set_round_trip(wire::to_seconds(grid_.at(furthest_).round_trip()));
  const Forager::Moves moves = forager_.plan(slots_.hands(), now);
  for (const Forager::Claim& one : moves.claims) claim(one);
  slots_.give_back(moves.give_back);
  if (moves.inspect != nullptr) inspect(*moves.inspect);
  if (moves.dance) {
    wire::Put put =
        client::put_keyed(client::kAdvertsSpace, moves.dance->advert.run, moves.dance->advert);
    put.ttl = moves.dance->lifetime;
    put.fleeting = true;
    grid_.root().commit({.changes = {std::move(put)}});
  }
  moves.again ? next_plan_.start(*moves.again - now, [this] { plan(); }) : next_plan_.stop();
  if (stopped_ && slots_.idle()) grid_.loop().post(std::exchange(stopped_, nullptr));
}

void Executer::claim(const Forager::Claim& claim) {
  const wire::ServerId server = claim.server;
  spaces_[server].claim = nullptr;
  if (claim.patches.empty()) return;
  wire::Claim request{.limit = claim.tasks, .lease = settings_.lease, .note = claim.note};
  for (const client::Patch* patch : claim.patches)
    request.spaces.push_back(patch->run.task_space());
  spaces_[server].claim = grid_.at(server).ask(
      std::move(request), [this, server](wire::Expected<wire::Granted> granted) {
        // A failure means that those runs are over. The claim stays spent until the patches change.
        if (!granted) return;
        forager_.granted(server);
        take(server, *granted);
        plan();
      });
}

client::Handle Executer::keep(wire::ServerId server, wire::ClaimId claim) {
  return grid_.leases(server).keep(claim, settings_.lease,
                                   [this, server, claim] { slots_.claim_lost(server, claim); });
}

void Executer::regain(const client::Run& run, const wire::Granted& granted) {
  const wire::Entry& entry = granted.entries.front();
  const std::optional<client::Offer> offer = client::body_of<client::Offer>(entry.tuple);
  if (offer && slots_.regain(run, *offer, {granted.claim, entry.id, keep(run.work, granted.claim)}))
    return;
  grid_.at(run.work).commit({.changes = {wire::Release{granted.claim}}});
}

void Executer::take(wire::ServerId server, const wire::Granted& granted) {
  const client::Handle lease = keep(server, granted.claim);
  wire::Batch unwanted;
  for (const wire::Entry& entry : granted.entries) {
    const std::shared_ptr<const client::Patch> patch = open_patch(server, entry.space);
    std::optional<client::Offer> offer = client::body_of<client::Offer>(entry.tuple);
    const Holding holding{granted.claim, entry.id, lease};
    if (patch && (!offer || has_ended(*patch, offer->stage))) {
      unwanted.changes.emplace_back(wire::Complete{granted.claim, {entry.id}});
    } else if (patch && slots_.regain(patch->run, *offer, holding)) {
      continue;
    } else if (patch && forager_.wants(patch->run, *offer, grid_.loop().now())) {
      if (offer->stage == client::kSplitStage && entry.age > kFreshCapacity) offer->task = {};
      const bool resumable = entry.used || offer->again;
      slots_.add(patch, std::move(*offer), resumable, holding);
    } else {
      unwanted.changes.emplace_back(wire::Release{granted.claim, {entry.id}});
    }
  }
  if (!unwanted.changes.empty()) grid_.at(server).commit(std::move(unwanted));
}

void Executer::inspect(const client::Patch& patch) {
  inspection_ = find_spare(grid_, forager_, patch, [this, run = patch.run](client::Offer offer) {
    const std::shared_ptr<const client::Patch> open = open_patch(run.work, run.task_space());
    if (!open || has_ended(*open, offer.stage) || slots_.has(run, offer)) return;
    slots_.add(open, std::move(offer), true, {});
    plan();
  });
}

void Executer::leave_out(const client::Run& run) {
  left_out_.insert(run.key());
  look_again();  // First, or the waiting claim would get back what is handed back.
  slots_.drop([&](const client::Run& other, std::int64_t /*stage*/, bool started) {
    return !started && other.is(run);
  });
}

}  // namespace skep::worker
