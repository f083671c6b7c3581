#pragma once

#include <set>

#include "roles/score.hpp"

namespace skep::roles {

/// A stretch of local time, in minutes since midnight. It may run over midnight.
struct Hours {
  int from = 0;
  int to = 0;

  /// Reads `22:00-07:00`. Throws `wire::BadInput`.
  static Hours parse(std::string_view text);
  [[nodiscard]] bool contain(int minute) const;
};

/// What the owner has asked for.
struct Rules {
  RoleWeights weights = default_weights();
  /// The roles that are fixed, on or off. The others follow their scores.
  std::map<std::string, bool> pinned;
  std::int64_t slots = 1;
  /// Use fewer slots while the owner is busy.
  bool yields = true;
  bool on_battery = false;
  double max_temperature = 90;
  std::optional<Hours> hours;
};

/// What the rest of the grid has to do with it.
struct Circumstances {
  /// No other device is executing.
  bool alone = false;
  /// Why the grid gives this device no work, if it does not.
  std::string barred;
};

struct Choice {
  std::set<std::string> roles;
  std::map<std::string, Score> scores;
  /// Why it takes no tasks, if it would otherwise.
  std::string paused;
  /// Paused, but the tasks that are running may finish.
  bool finishes = false;
  std::int64_t slots = 0;
  /// Only being alone decides whether it executes, so that is worth finding out.
  bool weak = false;
};

/// Chooses a device's roles as its readings change. It has no clock or file of its own.
///
/// Nothing flaps: each limit is left at another level than it is met, and a score must stay past
/// its level for a while.
class Chooser {
 public:
  explicit Chooser(Rules rules) : rules_(std::move(rules)) {}

  Choice choose(const Reading& reading, const Circumstances& circumstances, wire::Instant now);

 private:
  struct Standing {
    bool held = false;
    /// Since when the score has said otherwise.
    std::optional<wire::Instant> doubted;
  };

  bool earns(const std::string& role, double score, wire::Instant now);
  /// Why the owner would not want it working now.
  std::string impolite(const Reading& reading);
  std::string too_hot(const Reading& reading, wire::Instant now);
  std::int64_t usable_slots(const Reading& reading);

  Rules rules_;
  std::map<std::string, Standing> standings_;
  bool battery_low_ = false;
  bool weak_charger_ = false;
  std::optional<wire::Instant> hot_since_;
  std::int64_t yielded_ = 0;
};

}  // namespace skep::roles
