#pragma once

#include <deque>
#include <random>

#include "wire/loop.hpp"

namespace skep::wire {

/// A loop whose clock moves only when there is nothing else to do. The same seed replays a run.
class ManualLoop final : public Loop {
 public:
  explicit ManualLoop(std::uint64_t seed = 1) : random_(seed) {}

  [[nodiscard]] Instant now() const override { return now_; }
  std::int64_t random() override { return static_cast<std::int64_t>(random_() >> 1); }
  void post(Action action) override { ready_.push_back(std::move(action)); }

  /// Runs until `done` holds, or for `limit` of simulated time. Returns whether it holds.
  bool run_until(const std::function<bool()>& done, Duration limit);
  void run_for(Duration duration);

 private:
  void run_aside(Action work, Action then) override;

  Instant now_;
  std::mt19937_64 random_;
  std::deque<Action> ready_;
};

}  // namespace skep::wire
