#include "wire/loop.hpp"

#include <algorithm>

#include "wire/limits.hpp"

namespace skep::wire {

std::optional<Instant> Loop::next_timer() const {
  return timers_.empty() ? std::nullopt : std::optional(timers_.begin()->first);
}

void Loop::fire_due_timers() {
  const Instant present = now();
  while (!timers_.empty() && timers_.begin()->first <= present) {
    Timer& timer = *timers_.begin()->second;
    const Action action = std::move(timer.action_);  // The action may destroy its timer.
    timer.stop();
    action();
  }
}

std::shared_ptr<void> on_drop(Loop::Action action) {
  struct Last {
    Loop::Action action;
    ~Last() { action(); }
  };
  const auto last = std::make_shared<Last>();
  last->action = std::move(action);
  return last;
}

void Timer::start(Duration delay, Loop::Action action) {
  stop();
  action_ = std::move(action);
  place_ =
      loop_.timers_.emplace(loop_.now() + std::clamp(delay, Duration(1), limits::kLongest), this);
  if (*place_ == loop_.timers_.begin()) loop_.on_earlier_timer();
}

void Timer::stop() {
  if (place_) loop_.timers_.erase(*place_);
  place_.reset();
  action_ = nullptr;
}

}  // namespace skep::wire
