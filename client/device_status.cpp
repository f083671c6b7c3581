#include "client/device_status.hpp"

namespace skep::client {

double score_of(const Device& device) {
  const auto found = device.condition.scores.find("executer");
  return found == device.condition.scores.end() ? 0 : found->second.total;
}

wire::Value json_form(const Device& device) {
  const Condition& now = device.condition;
  return wire::Map{
      {"name", device.name},
      {"online", device.online},
      {"root", device.root},
      {"guest", device.guest},
      {"pilot", device.pilot},
      {"phone", device.phone},
      {"roles", wire::to_value(device.roles)},
      {"score", score_of(device)},
      {"scores", wire::to_value(now.scores)},
      {"paused", now.paused.empty() || !device.online ? wire::Value() : now.paused},
      {"load", now.load},
      {"charge", wire::to_value(now.charge)},
      {"on_battery", now.on_battery},
      {"temperature", wire::to_value(now.temperature)},
      {"trust", now.trust},
      {"slots", device.slots},
      {"busy", device.busy},
      {"running", device.online ? wire::to_value(device.running) : wire::Map()},
      {"cluster", device.cluster.empty() || !device.online ? wire::Value() : device.cluster},
      {"kinds", wire::to_value(device.kinds)},
      {"memory", device.memory},
      {"arch", device.arch},
      {"version", device.release},
      {"allows_commands", device.allows_commands}};
}

}  // namespace skep::client
