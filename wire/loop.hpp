#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "wire/expected.hpp"
#include "wire/time.hpp"

namespace skep::wire {

class Timer;

/// The one thread on which a device's parts run, and their only source of time and chance.
/// `AsioLoop` is the real one; `ManualLoop` runs any number of devices on a simulated clock.
class Loop {
 public:
  using Action = std::function<void()>;

  virtual ~Loop() = default;

  [[nodiscard]] virtual Instant now() const = 0;
  /// Non-negative, and unique for all practical purposes.
  virtual std::int64_t random() = 0;
  /// Runs `action` soon, after those posted before it.
  virtual void post(Action action) = 0;

  /// Runs slow `work`, such as hashing, off the loop, and gives its outcome to `done` on it.
  template <class T>
  void offload(std::function<T()> work, Done<T> done) {
    const auto outcome = std::make_shared<std::optional<Expected<T>>>();
    run_aside([outcome, work = std::move(work)] { outcome->emplace(attempt(work)); },
              [outcome, done = std::move(done)] { done(std::move(**outcome)); });
  }

 protected:
  virtual void run_aside(Action work, Action then) = 0;
  /// A timer is now due before any other.
  virtual void on_earlier_timer() {}

  [[nodiscard]] std::optional<Instant> next_timer() const;
  void fire_due_timers();

 private:
  friend class Timer;
  std::multimap<Instant, Timer*> timers_;
};

/// One pending action. Destroying the timer cancels it.
class Timer {
 public:
  explicit Timer(Loop& loop) : loop_(loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  /// Replaces whatever was pending.
  void start(Duration delay, Loop::Action action);
  void stop();
  [[nodiscard]] bool running() const { return place_.has_value(); }

 private:
  friend class Loop;
  Loop& loop_;
  std::optional<std::multimap<Instant, Timer*>::iterator> place_;
  Loop::Action action_;
};

/// A handle, never null, that runs `action` when its last copy is dropped.
std::shared_ptr<void> on_drop(Loop::Action action);

/// Lets an object hand out callbacks that do nothing once it is gone.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  template <class Callback>
  [[nodiscard]] auto bind(Callback callback) const {
    return [alive = std::weak_ptr(token_), callback = std::move(callback)](auto&&... args) mutable {
      if (!alive.expired()) callback(std::forward<decltype(args)>(args)...);
    };
  }

  /// Disarms every callback bound so far.
  void renew() { token_ = std::make_shared<bool>(); }

 private:
  std::shared_ptr<bool> token_ = std::make_shared<bool>();
};

}  // namespace skep::wire
