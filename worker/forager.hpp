#pragma once

#include <functional>
#include <memory>
#include <random>
#include <span>

#include "client/job_tuples.hpp"
#include "worker/history.hpp"

namespace skep::worker {

/// The forager's mechanisms. A device has them all; the simulator takes them away to price them.
struct Habits {
  bool profit = true;
  bool deadlines = true;
  bool adverts = true;
  bool scouts = true;
  bool loads = true;
  bool prefetch = true;
  bool restraint = true;
  bool spares = true;
  /// Without `profit`, patches take equal shares of the time instead of going oldest first.
  bool equal_shares = false;
};

/// A patch that this device can work on.
struct Sighting {
  std::shared_ptr<const client::Patch> patch;
  wire::Instant opened;
};

/// What an executer has room for.
struct Hands {
  std::int64_t slots = 0;
  std::int64_t free_slots = 0;
};

/// A task that another device holds.
struct Straggler {
  double held = 0;
  double speed = 1;
};

/// An inspection reads this many of a patch's oldest tasks.
inline constexpr std::int64_t kMostInspected = 64;

/// Names a task while the executer has it.
enum class HeldId : std::int64_t {};

/// Decides, for one executer, which tasks to claim, how many and when, by the honeybee-inspired
/// rules of docs/scheduling.md. It has no socket or clock: events and the time go in, and moves
/// come out.
class Forager {
 public:
  /// Replaces the claim that waits on a server. With no patches, it only ends that.
  struct Claim {
    wire::ServerId server{};
    /// Best first. It takes from a later one only what the earlier ones lack.
    std::vector<const client::Patch*> patches;
    std::int64_t tasks = 0;
    /// This device's speed, for whoever wonders if its tasks are straggling.
    double note = 1;
  };
  struct Dance {
    client::Advert advert;
    wire::Duration lifetime{};
  };
  struct Moves {
    std::vector<Claim> claims;
    /// Tasks that have not started. The forager has forgotten them.
    std::vector<HeldId> give_back;
    /// Read this patch's claimed tasks, and ask `spare_order` about them.
    const client::Patch* inspect = nullptr;
    std::optional<Dance> dance;
    /// When to plan again, if nothing happens first.
    std::optional<wire::Instant> again;
  };

  Forager(std::string device, const History& history, std::optional<wire::ServerId> own_server,
          std::uint64_t seed, Habits habits = {})
      : device_(std::move(device)),
        history_(history),
        own_server_(own_server),
        habits_(habits),
        random_(seed) {}

  /// All that this device can work on in one server's work-space.
  void see(wire::ServerId server, std::span<const Sighting> sightings);
  void set_cluster(std::string name) { cluster_ = std::move(name); }
  void hear(std::vector<client::Advert> adverts) { adverts_ = std::move(adverts); }

  /// The claim on a server has been answered. Its tasks follow, through `wants` and `hold`.
  void granted(wire::ServerId server) { standing_.erase(server); }
  /// False if other devices would finish the task sooner, so that it should go back.
  bool wants(const client::Run& run, const client::Offer& offer, wire::Instant now);
  void hold(HeldId task, const client::Run& run, const client::Offer& offer, std::int64_t slots);
  void started(HeldId task, wire::Instant now);
  /// It has left its slot, having finished or not.
  void ended(HeldId task, bool finished, wire::Instant now);

  /// Call it after every event.
  Moves plan(const Hands& hands, wire::Instant now);
  /// Which of a patch's claimed tasks are worth a spare copy here, the most worthwhile first.
  [[nodiscard]] std::vector<std::size_t> spare_order(const client::Run& run,
                                                     std::span<const Straggler> tasks) const;

 private:
  /// A patch, with this device's own experience of it. Times are in seconds.
  struct Field {
    Sighting seen;
    std::string key;
    /// The most tasks that can still be on offer.
    std::int64_t on_offer = 0;
    /// How long a task of `paced_stage` keeps a slot here, or 0.
    double pace = 0;
    std::int64_t paced_stage = 0;
    bool visited = false;
    /// A claim has waited on it in vain.
    bool dry = false;
    /// Since when this device has left the last tasks to quicker ones, which have made no progress.
    std::optional<wire::Instant> restrained;
    /// Of reserved tasks: how many this device has had in the last stage and in the one before, and
    /// until when it expects more.
    std::int64_t seats = 0;
    std::int64_t seats_before = 0;
    std::int64_t seated_stage = 0;
    wire::Duration patience{};
    wire::Instant expected_until;
    wire::Instant next_inspection;
    double profit = 0;

    [[nodiscard]] const client::Patch& patch() const { return *seen.patch; }
    [[nodiscard]] const client::Outlook& outlook() const { return seen.patch->outlook; }
  };
  struct Held {
    HeldId id{};
    std::shared_ptr<Field> field;
    std::int64_t stage = 0;
    std::int64_t slots = 1;
    std::optional<wire::Instant> started;
  };
  struct Standing {
    std::vector<std::shared_ptr<Field>> fields;
    /// From then on it is known to be waiting, not travelling.
    wire::Instant answer_due;
  };
  using Fields = std::vector<std::shared_ptr<Field>>;

  // In forager.cpp: what is in hand, and how much more to claim.
  [[nodiscard]] std::shared_ptr<Field> find(const client::Run& run) const;
  [[nodiscard]] client::Pace pace_on(const Field& field) const;
  /// 0 if it is not known.
  [[nodiscard]] double seconds_for(const Field& field, std::int64_t stage) const;
  [[nodiscard]] double lead() const;
  /// How soon each slot that is about to need a task will need it.
  std::vector<double> review_hands(const Hands& hands, wire::Instant now, Moves& moves);
  /// Keeps slots free for the next superstep, which would otherwise wait behind other jobs' tasks.
  void keep_seats(Fields& open, std::vector<double>& needs, wire::Instant now, Moves& moves) const;
  [[nodiscard]] std::int64_t load_size(const Fields& ranked, std::span<const double> needs) const;
  void revise_claims(const Fields& open, std::span<const double> needs, wire::Instant now,
                     Moves& moves);

  // In forager_choice.cpp: which patch comes first.
  void rank(Fields& fields, wire::Instant now);
  [[nodiscard]] double profit(const Field& field, wire::Instant now) const;
  /// Raises the profit of jobs with due times, and says if this load is owed to them.
  bool apply_quotas(const Fields& fields, wire::Instant now);
  void follow_or_scout(Fields& ranked);
  void consider_dancing(const Field& best, Moves& moves);
  double chance() { return std::generate_canonical<double, 53>(random_); }

  // In forager_endgame.cpp.
  /// True while others should take the patch's last tasks. `moves` learns when that ends.
  bool holds_back(Field& field, wire::Instant now, Moves* moves) const;
  void look_for_stragglers(wire::Instant now, Moves& moves);

  static void wake_at(Moves& moves, wire::Instant time) {
    moves.again = std::min(time, moves.again.value_or(time));
  }

  std::string device_;
  std::string cluster_;
  const History& history_;
  std::optional<wire::ServerId> own_server_;
  Habits habits_;
  std::mt19937_64 random_;
  Fields fields_;
  /// In the order of claiming, which is that of starting.
  std::vector<Held> held_;
  std::map<wire::ServerId, Standing> standing_;
  std::vector<client::Advert> adverts_;
};

}  // namespace skep::worker
