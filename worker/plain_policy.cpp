#include "worker/policy.hpp"

namespace skep::worker {
namespace {

using namespace std::chrono_literals;

/// Work held in reserve for each slot. It is what an idle device might be kept waiting for.
constexpr wire::Duration kReserve = 20ms;
constexpr std::int64_t kMostReservePerSlot = 32;
/// Tasks that a stage must have finished here before its pace is believed.
constexpr std::int64_t kTasksToTrust = 4;

class PlainPolicy final : public Policy {
 public:
  Load choose(std::span<const client::Patch* const> open, const Hands& hands) override {
    Load load{.patches = {open.begin(), open.end()}};
    if (open.empty()) return load;
    std::ranges::stable_sort(load.patches, {}, [&](const client::Patch* patch) {
      return std::pair(-patch->terms.priority, history_[patch->run.key()].turn);
    });

    std::int64_t reserve_per_slot = kMostReservePerSlot;
    bool bulky = false;
    for (const client::Patch* patch : open) {
      reserve_per_slot = std::min(reserve_per_slot, reserve_for(*patch));
      bulky = bulky || patch->terms.needs.slots != 1 || patch->terms.needs.memory > 0;
    }
    if (bulky) {
      // How many of these fit is known only once one is in hand.
      load.tasks = hands.queued == 0 && hands.free_slots > 0 ? 1 : 0;
    } else if (const std::int64_t reserve = reserve_per_slot * hands.slots;
               hands.queued <= reserve / 2) {
      load.tasks = std::max<std::int64_t>(hands.free_slots + reserve - hands.queued, 0);
    }
    return load;
  }

  void claimed(const client::Run& run) override { history_[run.key()].turn = ++turns_; }

  void finished(const client::Run& run, std::int64_t stage, wire::Duration took) override {
    History& history = history_[run.key()];
    if (std::exchange(history.stage, stage) != stage) history.tasks = 0;
    // The estimate rises at once and falls slowly: hoarding long tasks is the costly mistake.
    history.pace = history.tasks++ == 0 ? took : std::max(took, (3 * history.pace + took) / 4);
  }

  void patch_gone(const client::Run& run) override { history_.erase(run.key()); }

 private:
  struct History {
    std::int64_t turn = 0;
    std::int64_t stage = 0;
    std::int64_t tasks = 0;
    wire::Duration pace{};
  };

  std::int64_t reserve_for(const client::Patch& patch) {
    const History& history = history_[patch.run.key()];
    const bool known = history.tasks >= kTasksToTrust && patch.stages == std::vector{history.stage};
    return known ? kReserve / std::max<wire::Duration>(history.pace, 1us) : 0;
  }

  std::map<std::string, History> history_;
  std::int64_t turns_ = 0;
};

}  // namespace

std::unique_ptr<Policy> make_plain_policy() { return std::make_unique<PlainPolicy>(); }

}  // namespace skep::worker
