#include "client/cache_turns.hpp"

#include <algorithm>
#include <utility>

namespace skep::client {

Handle CacheTurns::take(Needs needs, wire::Loop::Action begin) {
  const bool now = growth(needs) == 0 || (waiting_ == 0 && make_room(needs));
  const auto turn = turns_.insert(turns_.end(), {std::move(needs)});
  if (now) {
    hold(turn->needs, 1);
    begin();
  } else {
    turn->begin = std::move(begin);
    ++waiting_;
  }
  return handle_for(turn);
}

Handle CacheTurns::borrow(Needs needs, wire::Loop::Action give_way) {
  if (waiting_ > 0 || !fits(needs)) return nullptr;
  hold(needs, 1);
  return handle_for(turns_.insert(turns_.end(), {std::move(needs), nullptr, std::move(give_way)}));
}

std::int64_t CacheTurns::growth(const Needs& needs) const {
  std::int64_t bytes = 0;
  for (const auto& [name, size] : needs) bytes += users_.contains(name) ? 0 : size;
  return bytes;
}

bool CacheTurns::fits(const Needs& needs) const {
  return users_.empty() || held_ + growth(needs) <= capacity_();
}

bool CacheTurns::make_room(const Needs& needs) {
  while (!fits(needs)) {
    const auto borrowed =
        std::ranges::find_if(turns_, [](const Turn& turn) { return turn.give_way != nullptr; });
    if (borrowed == turns_.end()) return false;
    std::exchange(borrowed->give_way, nullptr)();
  }
  return true;
}

void CacheTurns::hold(const Needs& needs, int change) {
  for (const auto& [name, size] : needs) {
    int& users = users_[name];
    if (users == 0 || users + change == 0) held_ += change * size;
    users += change;
    if (users == 0) users_.erase(name);
  }
}

Handle CacheTurns::handle_for(Place turn) {
  return wire::on_drop(lifetime_.bind([this, turn] {
    if (turn->begin) {
      --waiting_;
    } else {
      hold(turn->needs, -1);
    }
    turns_.erase(turn);
    if (waiting_ > 0) loop_.post(lifetime_.bind([this] { begin_waiting(); }));
  }));
}

void CacheTurns::begin_waiting() {
  for (Turn& turn : turns_) {
    if (!turn.begin) continue;
    if (!make_room(turn.needs)) return;
    hold(turn.needs, 1);
    --waiting_;
    std::exchange(turn.begin, nullptr)();
  }
}

}  // namespace skep::client
