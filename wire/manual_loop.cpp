#include "wire/manual_loop.hpp"

namespace skep::wire {

bool ManualLoop::run_until(const std::function<bool()>& done, Duration limit) {
  const Instant end = now_ + limit;
  while (!done()) {
    if (!ready_.empty()) {
      const Action action = std::move(ready_.front());
      ready_.pop_front();
      action();
    } else if (const auto due = next_timer(); due && *due <= end) {
      now_ = *due;
      fire_due_timers();
    } else {
      now_ = end;
      return done();
    }
  }
  return true;
}

void ManualLoop::run_for(Duration duration) {
  run_until([] { return false; }, duration);
}

void ManualLoop::run_aside(Action work, Action then) {
  work();
  post(std::move(then));
}

}  // namespace skep::wire
