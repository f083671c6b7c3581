#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "wire/time.hpp"

namespace skep::sim {

/// The events to come. Those of one moment happen in the order in which they were entered.
class Calendar {
 public:
  using Action = std::function<void()>;

  [[nodiscard]] wire::Instant now() const { return now_; }

  void after(wire::Duration delay, Action action) {
    events_.push_back({now_ + std::max(delay, wire::Duration()), ++serial_, std::move(action)});
    std::push_heap(events_.begin(), events_.end());
  }

  /// False if there is none.
  bool run_next() {
    if (events_.empty()) return false;
    std::pop_heap(events_.begin(), events_.end());
    const Event event = std::move(events_.back());
    events_.pop_back();
    now_ = event.time;
    event.action();
    return true;
  }

 private:
  struct Event {
    wire::Instant time;
    std::int64_t serial = 0;
    Action action;

    bool operator<(const Event& other) const {
      return std::tie(time, serial) > std::tie(other.time, other.serial);
    }
  };

  std::vector<Event> events_;
  wire::Instant now_;
  std::int64_t serial_ = 0;
};

}  // namespace skep::sim
