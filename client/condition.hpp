#pragma once

#include "roles/score.hpp"

namespace skep::client {

/// How a running device is doing.
struct Condition {
  /// For "executer", "composer" and "space".
  std::map<std::string, roles::Score> scores;
  /// Why it takes no tasks, if it would otherwise.
  std::string paused;
  /// The share of its cores that other work keeps busy.
  double load = 0;
  /// Of its battery, from 0 to 1, if it has one that can be read.
  std::optional<double> charge;
  bool on_battery = false;
  std::optional<double> temperature;
  /// From its reputation: 1 is a clean record.
  double trust = 1;
  SKEP_FIELDS(scores, paused, load, charge, on_battery, temperature, trust)
};

}  // namespace skep::client
