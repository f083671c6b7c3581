#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>

#include "client/session.hpp"

namespace skep::client {

/// Lets fetches take turns at a cache that cannot hold them all. Each asks for all of its room at
/// once, so that no two can each hold half of what they need.
class CacheTurns {
 public:
  /// The size of each of the cache's items that a fetch will use.
  using Needs = std::map<wire::Hash, std::int64_t>;

  /// `capacity` says how much the cache could hold now.
  CacheTurns(wire::Loop& loop, std::function<std::int64_t()> capacity)
      : loop_(loop), capacity_(std::move(capacity)) {}

  /// Calls `begin` once there is room, which may be at once. The turn lasts as long as the handle.
  /// One that is too large by itself begins when it is alone.
  [[nodiscard]] Handle take(Needs needs, wire::Loop::Action begin);
  /// For a fetch that can be done without. It is null unless there is room now, and `give_way` must
  /// drop it when another needs that room.
  [[nodiscard]] Handle borrow(Needs needs, wire::Loop::Action give_way);

 private:
  struct Turn {
    Needs needs;
    /// Null once it has begun.
    wire::Loop::Action begin;
    wire::Loop::Action give_way;
  };
  using Place = std::list<Turn>::iterator;

  [[nodiscard]] std::int64_t growth(const Needs& needs) const;
  [[nodiscard]] bool fits(const Needs& needs) const;
  bool make_room(const Needs& needs);
  void hold(const Needs& needs, int change);
  Handle handle_for(Place turn);
  void begin_waiting();

  wire::Loop& loop_;
  std::function<std::int64_t()> capacity_;
  std::list<Turn> turns_;
  std::size_t waiting_ = 0;
  /// How many turns that have begun use each item, and the sum of those items' sizes.
  std::map<wire::Hash, int> users_;
  std::int64_t held_ = 0;
  wire::Lifetime lifetime_;
};

}  // namespace skep::client
