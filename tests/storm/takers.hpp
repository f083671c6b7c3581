#pragma once

#include "tests/storm/world.hpp"

namespace skep::storm {

/// Clients that write numbered tuples and take them, side by side, and are killed now and then.
/// Every tuple whose write was acknowledged must go to exactly one of them.
class Takers {
 public:
  explicit Takers(World& world);

  /// No more are written, and nobody is killed.
  void wind_down() { writing_ = false; }
  /// Each tuple is taken, unless a taker was killed before it could learn that.
  [[nodiscard]] bool settled() const { return writes_open_ == 0 && owed_.empty(); }
  [[nodiscard]] std::int64_t first_owed() const { return owed_.empty() ? -1 : *owed_.begin(); }

 private:
  struct Taker {
    std::string name;
    std::unique_ptr<client::Grid> grid;
    /// The tuple whose removal it has asked for.
    std::optional<std::int64_t> removing;
  };

  void write();
  void start(Taker& taker);
  void take(Taker& taker);
  void kill(Taker& taker);

  World& world_;

  client::Grid writer_;
  std::array<Taker, 2> takers_{{{"first taker"}, {"second taker"}}};
  bool writing_ = true;
  std::int64_t written_ = 0;
  int writes_open_ = 0;
  std::set<std::int64_t> owed_;
  std::set<std::int64_t> taken_;
  std::set<std::int64_t> in_doubt_;
};

}  // namespace skep::storm
