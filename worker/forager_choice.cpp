// Which patch a forager goes to first.

#include <algorithm>
#include <cmath>

#include "jobs/planner.hpp"
#include "worker/deadlines.hpp"
#include "worker/forager.hpp"

namespace skep::worker {
namespace {

/// A patch's profit has doubled at this age in seconds, and grows with the square of it.
constexpr double kAgeOfDoubling = 90;
/// A job that is placed on this cluster, or this device, is this much more profitable.
constexpr double kOwnCluster = 2;
constexpr double kOwnDevice = 1.2;
/// A job is scheduled as if it were due when this share of its remaining time has passed.
constexpr double kDueMargin = 0.8;
/// A forager follows an advert when its own best patch has less than this share of the colony's
/// profit.
constexpr double kFollowingLevel = 0.5;
constexpr double kScoutingChance = 0.005;
/// About this many of the foragers on a patch think of advertising it.
constexpr double kDancers = 2;
constexpr double kAdvertSeconds = 2;

double mean_profit(const std::vector<client::Advert>& adverts) {
  double sum = 0;
  for (const client::Advert& advert : adverts) sum += advert.profit;
  return adverts.empty() ? 0 : sum / static_cast<double>(adverts.size());
}

}  // namespace

double Forager::profit(const Field& field, wire::Instant now) const {
  const client::Outlook& outlook = field.outlook();
  const double age = wire::to_seconds(now - field.seen.opened);
  double left =
      static_cast<double>(field.on_offer) / outlook.rate + outlook.work_later / outlook.speed;
  // A search is expected to last as long again.
  if (outlook.searching) left += std::max(age, jobs::kNominalWork);
  if (!field.visited)
    left += jobs::reach_seconds(outlook.cost, pace_on(field)) - history_.known().round_trip;
  // A job that is not yet split may be tiny, and finding out costs next to nothing.
  if (field.patch().next_stage == 1) left = 0;
  const client::Placement& placed = field.patch().placement;
  // Within a cluster, spreading devices over jobs pays only if it saves fetching inputs.
  const double preference =
      (!cluster_.empty() && placed.cluster == cluster_ ? kOwnCluster : 1) *
      (placed.device == device_ && outlook.cost.shared_bytes > 0 ? kOwnDevice : 1);
  return preference * (1 + (age / kAgeOfDoubling) * (age / kAgeOfDoubling)) / (left + 1e-3);
}

bool Forager::apply_quotas(const Fields& fields, wire::Instant now) {
  std::vector<DueJob> jobs;
  std::vector<Field*> due;
  std::int64_t slots = 1;
  for (const auto& field : fields) {
    const std::optional<wire::Duration>& deadline = field->patch().terms.deadline;
    if (!deadline || field->dry) continue;
    const client::Outlook& outlook = field->outlook();
    const double pooled =
        static_cast<double>(field->on_offer) / outlook.rate + outlook.work_later / outlook.speed;
    jobs.push_back({.fixed = outlook.quickest,
                    .divisible = pooled * static_cast<double>(outlook.slots),
                    .due = outlook.searching ? 0
                                             : kDueMargin * wire::to_seconds(field->seen.opened +
                                                                             *deadline - now),
                    .most_slots = outlook.searching || outlook.work_later > 0 ? outlook.slots
                                                                              : field->on_offer});
    due.push_back(field.get());
    slots = std::max(slots, outlook.slots);
  }
  if (due.empty()) return false;
  const std::vector<std::int64_t> quotas = allocate_slots(jobs, slots);
  double owed = 0;
  for (std::size_t i = 0; i < due.size(); ++i) {
    due[i]->profit *= static_cast<double>(quotas[i]);
    owed += static_cast<double>(quotas[i]);
  }
  // Each forager draws for itself, so that in all they fill the quotas.
  return chance() * static_cast<double>(slots) < owed;
}

void Forager::rank(Fields& fields, wire::Instant now) {
  if (fields.size() < 2) return;
  for (const auto& field : fields) {
    if (habits_.profit) {
      field->profit = profit(*field, now);
    } else if (habits_.equal_shares) {
      // Drawn with a chance in inverse proportion to its tasks' length.
      field->profit = std::log(chance()) * field->outlook().cost.work;
    } else {
      field->profit = wire::to_seconds(now - field->seen.opened);
    }
  }
  const bool owed = habits_.profit && habits_.deadlines && apply_quotas(fields, now);
  std::ranges::sort(fields, std::greater(), [owed](const auto& field) {
    const client::Patch& patch = field->patch();
    const bool first = owed && (patch.terms.deadline || patch.next_stage == 1);
    return std::tuple(patch.terms.priority, first, field->profit, std::string_view(field->key));
  });
  if (habits_.profit && !owed) follow_or_scout(fields);
}

void Forager::follow_or_scout(Fields& ranked) {
  const auto best = std::ranges::find_if(ranked, [](const auto& field) { return !field->dry; });
  if (best == ranked.end()) return;
  const bool scouting = habits_.scouts && chance() < kScoutingChance;
  const bool following =
      habits_.adverts && (*best)->profit < kFollowingLevel * mean_profit(adverts_);
  if (!scouting && !following) return;

  auto chosen = best;
  double total = 0;
  for (auto other = best;
       other != ranked.end() && (*other)->patch().terms.priority == (*best)->patch().terms.priority;
       ++other) {
    const auto advert = std::ranges::find(adverts_, (*other)->key, &client::Advert::run);
    const bool advertised = advert != adverts_.end();
    const double weight =
        scouting ? (advertised || (*other)->visited ? 0 : 1) : (advertised ? advert->profit : 0);
    if ((*other)->dry || !(weight > 0)) continue;
    total += weight;
    if (chance() * total < weight) chosen = other;
  }
  std::rotate(best, chosen, chosen + 1);
}

void Forager::consider_dancing(const Field& best, Moves& moves) {
  const client::Outlook& outlook = best.outlook();
  const double colony = mean_profit(adverts_);
  const bool has_spare_work = !best.dry && (outlook.searching || best.on_offer > outlook.slots);
  if (!best.visited || !has_spare_work || best.profit < colony ||
      std::ranges::count(adverts_, best.key, &client::Advert::run) > 0 ||
      chance() * static_cast<double>(outlook.slots) > kDancers) {
    return;
  }
  const double merit = colony > 0 ? std::min(best.profit / colony, 4.0) : 1;
  moves.dance = Dance{{best.key, best.profit}, wire::to_duration(kAdvertSeconds * merit)};
  adverts_.push_back(moves.dance->advert);
}

}  // namespace skep::worker
