// What a forager has in hand, and how much more it claims.

#include "worker/forager.hpp"

#include <algorithm>
#include <cmath>

#include "jobs/planner.hpp"

namespace skep::worker {
namespace {

/// The next load is asked for this many round trips before it is needed, and never later than this.
constexpr double kLeadRoundTrips = 1.2;
constexpr double kLeastLead = 0.01;
/// A task that will not start within this many leads, or this long, goes back.
constexpr double kPatientLeads = 4;
constexpr double kLeastPatience = 0.1;
/// A claim is taken to be waiting after this many round trips, and this long.
constexpr double kAnswerRoundTrips = 1.5;
constexpr double kAnswerSlack = 0.01;
constexpr std::int64_t kLargestLoad = 96;
constexpr double kSplitSeconds = 0.002;
constexpr double kUnknown = 1e9;

bool is_bulky(const client::Patch& patch) {
  return patch.terms.needs.slots != 1 || patch.terms.needs.memory > 0;
}

}  // namespace

std::shared_ptr<Forager::Field> Forager::find(const client::Run& run) const {
  const auto found =
      std::ranges::find_if(fields_, [&](const auto& field) { return field->patch().run.is(run); });
  return found == fields_.end() ? nullptr : *found;
}

void Forager::see(wire::ServerId server, std::span<const Sighting> sightings) {
  Fields fields;
  for (const Sighting& sighting : sightings) {
    const client::Patch& patch = *sighting.patch;
    std::shared_ptr<Field> field = find(patch.run);
    const bool same_stages = field && field->patch().stages == patch.stages;
    if (!field) field = std::make_shared<Field>(Field{.seen = sighting, .key = patch.run.key()});
    if (!same_stages || field->outlook().tasks != patch.outlook.tasks) field->restrained.reset();
    if (!same_stages) field->dry = false;
    field->on_offer =
        same_stages ? std::min(field->on_offer, patch.outlook.tasks) : patch.outlook.tasks;
    field->seen.patch = sighting.patch;
    fields.push_back(std::move(field));
  }
  std::erase_if(fields_, [&](const auto& field) { return field->patch().run.work == server; });
  fields_.insert(fields_.end(), fields.begin(), fields.end());
}

bool Forager::wants(const client::Run& run, const client::Offer& offer, wire::Instant now) {
  const std::shared_ptr<Field> field = find(run);
  if (!field) return false;
  field->dry = false;
  const std::vector<std::int64_t>& stages = field->patch().stages;
  if (stages.size() != 1 || stages.front() != offer.stage || !offer.after) return true;
  field->on_offer = std::min(field->on_offer, *offer.after + 1);
  if (holds_back(*field, now, nullptr)) return false;
  field->on_offer = std::min(field->on_offer, *offer.after);
  return true;
}

void Forager::hold(HeldId task, const client::Run& run, const client::Offer& offer,
                   std::int64_t slots) {
  const std::shared_ptr<Field> field = find(run);
  if (offer.stage != client::kSplitStage) field->visited = true;
  held_.push_back({task, field, offer.stage, slots});
  if (!field->patch().reserved) return;
  if (std::exchange(field->seated_stage, offer.stage) != offer.stage)
    field->seats_before = std::exchange(field->seats, 0);
  ++field->seats;
  field->patience = offer.task.reserved;
}

void Forager::started(HeldId task, wire::Instant now) {
  std::ranges::find(held_, task, &Held::id)->started = now;
}

void Forager::ended(HeldId task, bool finished, wire::Instant now) {
  const auto held = std::ranges::find(held_, task, &Held::id);
  if (held == held_.end()) return;
  if (finished && held->stage != client::kSplitStage) {
    Field& field = *held->field;
    const double took = std::max(wire::to_seconds(now - held->started.value()), 1e-6);
    const bool first = std::exchange(field.paced_stage, held->stage) != held->stage;
    field.expected_until = now + field.patience;
    field.pace = first ? took : (3 * field.pace + took) / 4;
  }
  held_.erase(held);
}

client::Pace Forager::pace_on(const Field& field) const {
  const client::Performance& known = history_.known();
  return {.speed = known.speed_at(field.patch().kind),
          .bandwidth = field.patch().run.results == own_server_ ? 0 : known.bandwidth,
          .round_trip = known.round_trip};
}

double Forager::seconds_for(const Field& field, std::int64_t stage) const {
  if (stage == client::kSplitStage) return kSplitSeconds;
  // One superstep is much like the last.
  if (stage == field.paced_stage || field.patch().reserved) return field.pace;
  return field.outlook().cost.work > 0 ? jobs::task_seconds(field.outlook().cost, pace_on(field))
                                       : 0;
}

double Forager::lead() const {
  double fetch = 0;
  if (!held_.empty()) {
    const Field& field = *held_.back().field;
    // About half of a task's bytes are inputs, which can come while the one before it computes.
    if (const double bandwidth = pace_on(field).bandwidth; bandwidth > 0)
      fetch = static_cast<double>(field.outlook().cost.bytes) / 2 / bandwidth;
  }
  return std::max(kLeadRoundTrips * history_.known().round_trip, kLeastLead) + fetch;
}

std::vector<double> Forager::review_hands(const Hands& hands, wire::Instant now, Moves& moves) {
  const bool queued = !held_.empty() && !held_.back().started;
  const auto is_bulky_field = [](const auto& field) { return is_bulky(field->patch()); };
  const auto is_wide = [](const Held& task) { return task.slots != 1; };
  if (std::ranges::any_of(fields_, is_bulky_field) || std::ranges::any_of(held_, is_wide)) {
    // How many of these fit is known only once one is in hand.
    return std::vector<double>(!queued && hands.free_slots > 0 ? 1 : 0);
  }

  const double lead = this->lead();
  const double patience = std::max(kPatientLeads * lead, kLeastPatience);
  std::vector<double> free_in(static_cast<std::size_t>(hands.free_slots));
  for (const Held& task : held_) {
    if (!task.started) continue;
    const double expected = seconds_for(*task.field, task.stage);
    const double left = expected - wire::to_seconds(now - *task.started);
    // A task that overruns is expected to overrun as much again.
    free_in.push_back(expected > 0 ? std::abs(left) : kUnknown);
    if (queued && expected > 0 && -left < patience)
      wake_at(moves, now + wire::to_duration(left + 1.1 * patience));
  }
  // A slot that the owner has taken back is not refilled.
  std::ranges::sort(free_in, std::greater());
  free_in.resize(std::min(free_in.size(), static_cast<std::size_t>(hands.slots)));
  if (free_in.empty()) return {};

  std::erase_if(held_, [&](const Held& task) {
    if (task.started) return false;
    double& slot = *std::ranges::min_element(free_in);
    if (slot > patience) {
      moves.give_back.push_back(task.id);
      return true;
    }
    const double expected = seconds_for(*task.field, task.stage);
    slot += expected > 0 ? expected : kUnknown;
    return false;
  });
  if (!habits_.prefetch)
    return std::vector<double>(queued ? 0 : static_cast<std::size_t>(hands.free_slots));

  std::erase_if(free_in, [&](double seconds) {
    if (seconds > lead && seconds < kUnknown)
      wake_at(moves, now + wire::to_duration(seconds - 0.98 * lead));
    return seconds > lead;
  });
  return free_in;
}

void Forager::keep_seats(Fields& open, std::vector<double>& needs, wire::Instant now,
                         Moves& moves) const {
  for (const auto& program : Fields(open)) {
    const std::int64_t in_hand = std::ranges::count(held_, program, &Held::field);
    if (!program->patch().reserved || (in_hand == 0 && now >= program->expected_until)) continue;
    const auto would_hold_it_up = [&](const auto& other) {
      const client::Patch& patch = other->patch();
      if (patch.reserved || patch.next_stage == 1 ||
          patch.terms.priority > program->patch().terms.priority)
        return false;
      const double each = patch.stages.size() == 1 ? seconds_for(*other, patch.stages.front()) : 0;
      return each <= 0 || each > std::max(program->pace, kLeastPatience) ||
             patch.terms.priority < program->patch().terms.priority;
    };
    const std::int64_t kept = std::max(program->seats, program->seats_before) - in_hand;
    if (kept <= 0 || std::ranges::none_of(open, would_hold_it_up)) continue;
    if (in_hand == 0) wake_at(moves, program->expected_until);
    if (std::ssize(needs) > kept) {
      needs.resize(needs.size() - static_cast<std::size_t>(kept));
    } else {
      std::erase_if(open, would_hold_it_up);
    }
  }
}

std::int64_t Forager::load_size(const Fields& ranked, std::span<const double> needs) const {
  const std::int64_t least = std::ssize(needs);
  const auto source = std::ranges::find_if(ranked, [&](const auto& field) {
    // Between supersteps it is dry, and then all of its tasks come at once.
    if (field->patch().reserved) return !field->dry || ranked.size() == 1;
    return !field->dry && field->patch().next_stage > 1 &&
           (field->on_offer > 0 || field->outlook().searching);
  });
  if (!habits_.loads || source == ranked.end() || is_bulky((*source)->patch())) return least;
  const Field& field = **source;
  // A built-in kind's stages may be nothing alike. A user's are cut from one run of tasks.
  const std::vector<std::int64_t>& stages = field.patch().stages;
  const bool alike = stages.size() == 1 || !client::is_built_in(field.patch().kind);
  const double each = alike && !stages.empty() ? seconds_for(field, stages.front()) : 0;
  if (each <= 0 || field.outlook().searching) return least;

  // Enough to last until the load after it has come, but no more than a fair share of what is left.
  const double lead = this->lead();
  double tasks = 0;
  for (const double free_in : needs) tasks += std::ceil((2 * lead - free_in) / each);
  const double share = field.patch().reserved ? tasks
                                              : static_cast<double>(field.on_offer * least) / each /
                                                    field.outlook().rate;
  return std::max<std::int64_t>(least,
                                std::llround(std::min({tasks, share, double{kLargestLoad}})));
}

void Forager::revise_claims(const Fields& open, std::span<const double> needs, wire::Instant now,
                            Moves& moves) {
  // The best patches go in one claim. Another server is asked only once those have turned out dry.
  std::map<wire::ServerId, Fields> wanted;
  std::optional<wire::ServerId> promising;
  for (const auto& field : open) {
    const wire::ServerId server = field->patch().run.work;
    if (!field->dry && promising.value_or(server) != server) break;
    if (!field->dry) promising = server;
    wanted[server].push_back(field);
  }
  std::erase_if(standing_, [&](const auto& entry) {
    const auto fields = wanted.find(entry.first);
    if (fields != wanted.end() &&
        std::ranges::is_permutation(fields->second, entry.second.fields)) {
      wanted.erase(fields);
      return false;
    }
    if (fields == wanted.end()) moves.claims.push_back({entry.first});
    return true;
  });
  const client::Performance& known = history_.known();
  for (auto& [server, fields] : wanted) {
    Claim claim{server, {}, load_size(fields, needs), known.speed_at(fields.front()->patch().kind)};
    for (const auto& field : fields) claim.patches.push_back(&field->patch());
    moves.claims.push_back(std::move(claim));
    const wire::Instant due =
        now + wire::to_duration(kAnswerRoundTrips * known.round_trip + kAnswerSlack);
    standing_[server] = {std::move(fields), due};
    wake_at(moves, due);
  }
}

Forager::Moves Forager::plan(const Hands& hands, wire::Instant now) {
  Moves moves;
  std::vector<double> needs = review_hands(hands, now, moves);
  bool travelling = false;
  for (const auto& [server, claim] : standing_) {
    if (now < claim.answer_due) {
      // Ending it now would waste what it brings, unless that is no longer welcome.
      const auto is_known = [&](const auto& field) {
        return std::ranges::count(fields_, field) > 0;
      };
      travelling = travelling || (hands.slots > 0 && std::ranges::any_of(claim.fields, is_known));
      wake_at(moves, claim.answer_due);
    } else {
      for (const auto& field : claim.fields) field->dry = true;
    }
  }
  if (travelling) return moves;

  Fields open;
  for (const auto& field : needs.empty() ? open : fields_) {
    if (!holds_back(*field, now, &moves)) open.push_back(field);
  }
  keep_seats(open, needs, now, moves);
  rank(open, now);
  revise_claims(open, needs, now, moves);
  if (open.size() > 1 && habits_.adverts && !moves.claims.empty())
    consider_dancing(*open.front(), moves);
  const bool idle = hands.free_slots > 0 &&
                    std::ranges::all_of(open, [](const auto& field) { return field->dry; });
  if (idle && habits_.spares && !open.empty()) look_for_stragglers(now, moves);
  return moves;
}

}  // namespace skep::worker
