#include "sim/machine_loop.hpp"
#include <utility>

namespace skep::sim {

void MachineLoop::post(Action action) {
  world_.post(lifetime_.bind([this, action = std::move(action)]() mutable {
    frozen_at_ ? held_.push_back(std::move(action)) : action();
  }));
}

void MachineLoop::freeze(Freeze how, wire::Duration time) {
  if (frozen_at_) return;
  frozen_at_ = now();
  thaws_ = world_.now() + time;
  alarm_.stop();
  if (how == Freeze::suspended) offset_ -= time;
  thaw_.start(time, [this] {
    frozen_at_.reset();
    on_earlier_timer();
    for (const Action& action : std::exchange(held_, {})) action();
  });
}

void MachineLoop::leap(wire::Duration time) {
  offset_ += time;
  on_earlier_timer();
}

void MachineLoop::run_aside(Action work, Action then) {
  work();
  if (slow_work_time == wire::Duration::zero()) return post(std::move(then));
  const std::int64_t serial = ++serial_;
  slow_work_.try_emplace(serial, *this)
      .first->second.start(slow_work_time, [this, serial, then = std::move(then)] {
        slow_work_.erase(serial);
        then();
      });
}

void MachineLoop::on_earlier_timer() {
  const std::optional<wire::Instant> due = next_timer();
  if (!due || frozen_at_) return;
  alarm_.start(*due - now(), [this] {
    fire_due_timers();
    on_earlier_timer();
  });
}

}  // namespace skep::sim
