#pragma once

#include "wire/manual_loop.hpp"

namespace skep::sim {

/// One simulated machine's loop, on a clock of its own that can stand still and leap.
class MachineLoop final : public wire::Loop {
 public:
  explicit MachineLoop(wire::ManualLoop& world) : world_(world), alarm_(world), thaw_(world) {}
  ~MachineLoop() override { slow_work_.clear(); }

  [[nodiscard]] wire::Instant now() const override {
    return frozen_at_.value_or(world_.now() + offset_);
  }
  std::int64_t random() override { return world_.random(); }
  void post(Action action) override;

  enum class Freeze {
    suspended,  ///< As under a closed lid: its clock stands still too.
    stopped,    ///< As by SIGSTOP: its clock leaps when it goes on.
  };
  /// Nothing runs for this long. It has no effect on a machine that is frozen.
  void freeze(Freeze how, wire::Duration time);
  /// How much longer that lasts.
  [[nodiscard]] wire::Duration frozen_for() const {
    return frozen_at_ ? thaws_ - world_.now() : wire::Duration::zero();
  }
  void leap(wire::Duration time);

  /// How long work takes that is run off the loop, such as hashing.
  wire::Duration slow_work_time{};

 private:
  void run_aside(Action work, Action then) override;
  void on_earlier_timer() override;

  wire::ManualLoop& world_;
  wire::Duration offset_{};
  std::optional<wire::Instant> frozen_at_;
  wire::Instant thaws_;
  std::vector<Action> held_;
  std::map<std::int64_t, wire::Timer> slow_work_;
  std::int64_t serial_ = 0;
  wire::Timer alarm_;
  wire::Timer thaw_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::sim
