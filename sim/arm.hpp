#pragma once

#include <string>
#include <vector>

#include "worker/forager.hpp"

namespace skep::sim {

/// One way to schedule: the shipped one, a baseline, or the shipped one less a mechanism.
struct Arm {
  enum class Splitting { planner, whole, one_per_slot, fine };

  std::string name;
  worker::Habits habits;
  Splitting splitting = Splitting::planner;
  bool tremble = true;
};

/// Throws `wire::BadInput`.
Arm arm_named(const std::string& name);
/// "bee", and then "no-MECHANISM" for each.
std::vector<std::string> mechanism_arms();

}  // namespace skep::sim
