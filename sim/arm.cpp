#include "sim/arm.hpp"

#include <fmt/core.h>

#include "wire/text.hpp"

namespace skep::sim {
namespace {

using worker::Habits;

/// One task at a time, oldest first.
constexpr Habits kPlain{.profit = false,
                        .deadlines = false,
                        .adverts = false,
                        .scouts = false,
                        .loads = false,
                        .prefetch = false,
                        .restraint = false,
                        .spares = false};

const std::vector<Arm>& all_arms() {
  static const std::vector<Arm> arms{
      {"bee"},
      {"whole", kPlain, Arm::Splitting::whole, false},
      {"split", kPlain, Arm::Splitting::one_per_slot, false},
      {"fine", kPlain, Arm::Splitting::fine, false},
      {"equal", {.profit = false, .equal_shares = true}},
      {"no-profit", {.profit = false}},
      {"no-planner", {}, Arm::Splitting::fine},
      {"no-loads", {.loads = false}},
      {"no-prefetch", {.prefetch = false}},
      {"no-restraint", {.restraint = false}},
      {"no-spares", {.spares = false}},
      {"no-adverts", {.adverts = false}},
      {"no-scouts", {.scouts = false}},
      {"no-tremble", {}, Arm::Splitting::planner, false},
      {"no-deadlines", {.deadlines = false}},
  };
  return arms;
}

}  // namespace

Arm arm_named(const std::string& name) {
  std::string names;
  for (const Arm& arm : all_arms()) {
    if (arm.name == name) return arm;
    names += (names.empty() ? "" : ", ") + arm.name;
  }
  throw wire::BadInput(
      fmt::format("'{}' is not a policy; they are {}", wire::printable(name), names));
}

std::vector<std::string> mechanism_arms() {
  std::vector<std::string> names{"bee"};
  for (const Arm& arm : all_arms()) {
    if (arm.name.starts_with("no-")) names.push_back(arm.name);
  }
  return names;
}

}  // namespace skep::sim
