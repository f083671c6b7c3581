#include "roles/chooser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace skep::roles {
namespace {

using namespace std::chrono_literals;

/// A role is won this far above its level, and lost this far below it.
constexpr double kScoreMargin = 0.04;
constexpr wire::Duration kScoreDelay = 5s;

constexpr double kLowCharge = 0.2;
constexpr double kRecoveredCharge = 0.3;
constexpr double kCoolingDegrees = 8;
constexpr wire::Duration kLeastCooling = 5s;

/// Roles are upward compatible, so each asks more than the one before.
double level_of(const std::string& role) {
  return role == "executer" ? 0.3 : role == "composer" ? 0.55 : 0.6;
}

int parse_minute(const std::string& text) {
  const std::vector<std::string> parts = wire::split(text, ':');
  if (parts.size() != 2) throw wire::BadInput("hours are written like 22:00-07:00");
  return static_cast<int>(
      (wire::parse_integer(parts[0], 0, 24) * 60 + wire::parse_integer(parts[1], 0, 59)) % 1440);
}

std::string clock_text(int minute) { return fmt::format("{:02}:{:02}", minute / 60, minute % 60); }

}  // namespace

Hours Hours::parse(std::string_view text) {
  const std::vector<std::string> ends = wire::split(text, '-');
  return {parse_minute(ends.front()), parse_minute(ends.size() == 2 ? ends.back() : "")};
}

bool Hours::contain(int minute) const {
  return from < to ? minute >= from && minute < to : minute >= from || minute < to;
}

bool Chooser::earns(const std::string& role, double score, wire::Instant now) {
  const double level = level_of(role);
  Standing& standing = standings_.try_emplace(role, Standing{score >= level}).first->second;
  if (standing.held ? score >= level - kScoreMargin : score < level + kScoreMargin) {
    standing.doubted.reset();
  } else if (!standing.doubted) {
    standing.doubted = now;
  } else if (now - *standing.doubted >= kScoreDelay) {
    standing = {!standing.held};
  }
  return standing.held;
}

std::string Chooser::impolite(const Reading& reading) {
  const bool discharging = reading.battery && reading.battery->discharging;
  // A weak charger gains again as soon as the work stops, so it is distrusted until it has caught
  // up.
  const bool losing = reading.battery && (reading.battery->losing || weak_charger_);
  const std::optional<double> charge =
      discharging || losing ? reading.battery->charge : std::nullopt;
  battery_low_ = charge && *charge <= (battery_low_ ? kRecoveredCharge : kLowCharge);
  weak_charger_ = battery_low_ && !discharging;

  if (reading.paused) return "paused by its owner; `skep resume` on it ends that";
  if (battery_low_) {
    return fmt::format("its battery is low ({:.0f}%); {}", *charge * 100,
                       weak_charger_ ? "its charger does not keep up" : "plug it in");
  }
  if (discharging && !rules_.on_battery)
    return "on battery; plug it in, or start it with --on-battery";
  if (rules_.hours && !rules_.hours->contain(reading.minute_of_day)) {
    return fmt::format("outside its hours, {}-{}", clock_text(rules_.hours->from),
                       clock_text(rules_.hours->to));
  }
  return {};
}

std::string Chooser::too_hot(const Reading& reading, wire::Instant now) {
  const double degrees = reading.temperature.value_or(0);
  const double cool = rules_.max_temperature - kCoolingDegrees;
  if (degrees >= rules_.max_temperature) {
    hot_since_ = now;
  } else if (hot_since_ && degrees <= cool && now - *hot_since_ >= kLeastCooling) {
    hot_since_.reset();
  }
  return hot_since_ ? fmt::format("too hot; it waits until its temperature is down to {:g} C", cool)
                    : "";
}

std::int64_t Chooser::usable_slots(const Reading& reading) {
  if (std::abs(reading.owner_cores - static_cast<double>(yielded_)) > 0.7)
    yielded_ = std::llround(reading.owner_cores);
  // One slot always stays: at the lowest priority it takes only what the owner leaves.
  return rules_.yields ? std::clamp<std::int64_t>(reading.cores - yielded_, 1,
                                                  std::max<std::int64_t>(rules_.slots, 1))
                       : rules_.slots;
}

Choice Chooser::choose(const Reading& reading, const Circumstances& circumstances,
                       wire::Instant now) {
  Choice choice;
  const std::string objection = impolite(reading);
  for (const auto& [role, weights] : rules_.weights) {
    const bool earned = earns(role, (choice.scores[role] = score(reading, weights)).total, now);
    const auto pinned = rules_.pinned.find(role);
    if (pinned != rules_.pinned.end() ? pinned->second : earned && objection.empty())
      choice.roles.insert(role);
    if (role == "executer") choice.weak = pinned == rules_.pinned.end() && !earned;
  }

  const std::string heat = too_hot(reading, now);
  if (const auto pinned = rules_.pinned.find("executer");
      pinned != rules_.pinned.end() && !pinned->second)
    return choice;
  choice.paused = !circumstances.barred.empty() ? circumstances.barred : objection;
  if (choice.paused.empty()) {
    choice.finishes = true;
    choice.paused = heat.empty() && choice.weak && !circumstances.alone
                        ? "its score is too low for now, so stronger devices do the work"
                        : heat;
  }
  choice.roles.erase("executer");
  if (!choice.paused.empty()) return choice;
  choice.roles.insert("executer");
  choice.slots = usable_slots(reading);
  return choice;
}

}  // namespace skep::roles
