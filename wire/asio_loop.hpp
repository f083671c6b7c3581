#pragma once

#include <vector>

#include "wire/loop.hpp"

namespace skep::wire {

/// The real loop, on Boost.Asio. Only `post` and `stop` may be called from other threads.
class AsioLoop final : public Loop {
 public:
  /// Keeps a subscription going. Dropping it ends that, even from within its own action.
  using Handle = std::shared_ptr<void>;
  enum class Ready { to_read, to_write };

  AsioLoop();
  ~AsioLoop() override;

  /// Returns once `stop` is called. What an action throws comes out here.
  void run();
  void stop();
  /// Waits for offloaded work that has begun, and drops the rest. Call it before destroying
  /// anything that such work uses.
  void finish_offloaded();

  [[nodiscard]] Instant now() const override;
  std::int64_t random() override;
  void post(Action action) override;

  /// Runs `action` for as long as the descriptor is ready. The caller still owns the descriptor.
  [[nodiscard]] Handle watch(int descriptor, Ready ready, Action action);
  [[nodiscard]] Handle on_signals(const std::vector<int>& signals, Action action);

 private:
  void run_aside(Action work, Action then) override;
  void on_earlier_timer() override;

  struct Asio;
  std::unique_ptr<Asio> asio_;
};

}  // namespace skep::wire
