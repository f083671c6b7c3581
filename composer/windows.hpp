#pragma once

#include <set>

#include "composer/ledger.hpp"

namespace skep::composer {

/// Decides which of a job's tasks to put on offer next. Nothing here is stored: tasks go out
/// lowest first, so a new composer arrives at the same windows from the record alone.
class Windows {
 public:
  struct Due {
    std::int64_t stage = 0;
    std::vector<std::int64_t> indexes;
    /// These are troubled, and replace the tuples of their earlier attempts.
    bool replace = false;
    /// Those below this have been on offer before.
    std::int64_t offered_below = 0;
  };

  /// Takes in a saved round.
  void update(const Ledger& ledger, const Ledger::Round& round);
  /// Marks for offering exactly the tasks that lack a tuple, given the keys of those that have one.
  /// A task also lacks one just after it has finished, so take in every report before offering.
  void audit(const std::set<std::string>& keys);

  /// Some tasks of one stage that should be offered now, if there are any.
  [[nodiscard]] std::optional<Due> next() const;
  /// Call once they have been.
  void offered(const Due& due);
  /// How many unfinished tasks the windows have.
  [[nodiscard]] std::size_t size() const;

 private:
  struct Window {
    /// Every task below this is finished or is in `open`.
    std::int64_t cursor = 0;
    std::int64_t offered_below = 0;
    std::set<std::int64_t> open;
    /// Those of `open` that still need a tuple, or a new one.
    std::set<std::int64_t> to_offer;
    std::set<std::int64_t> to_replace;
  };

  std::map<std::int64_t, Window> windows_;
};

}  // namespace skep::composer
