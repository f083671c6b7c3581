// devices.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"

namespace skep::cli {
namespace {

/// A device's own score is that for executing.
double score_of(const client::Device& device) {
  const auto found = device.condition.scores.find("executer");
  return found == device.condition.scores.end() ? 0 : found->second.total;
}

std::string percent(double share) { return fmt::format("{:.0f}%", share * 100); }

wire::Value json_form(const client::Device& device) {
  const client::Condition& now = device.condition;
  return wire::Map{{"name", device.name},
                   {"online", device.online},
                   {"root", device.root},
                   {"guest", device.guest},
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
                   {"memory", device.memory},
                   {"arch", device.arch},
                   {"version", device.release},
                   {"allows_commands", device.allows_commands}};
}

std::vector<std::string> table_row(const client::Device& device) {
  const std::string name = device.guest ? device.name + " (guest)" : device.name;
  if (!device.online)
    return {name, "-", "-", "-", "-", "-", "-", device.release.empty() ? "posts jobs" : "offline"};
  std::string roles;
  for (const std::string& role : device.roles) {
    if (role != "client" || device.roles.size() == 1) roles += (roles.empty() ? "" : ",") + role;
  }
  const client::Condition& now = device.condition;
  const std::string battery = now.charge ? percent(*now.charge) : now.on_battery ? "?" : "-";
  return {name,
          fmt::format("{:.2f}", score_of(device)),
          roles,
          fmt::format("{}/{}", device.busy, device.slots),
          percent(now.load),
          now.on_battery ? battery + " unplugged" : battery,
          device.allows_commands ? "yes" : "no",
          now.paused.empty() ? "online" : now.paused};
}

std::string explanation(const client::Device& device) {
  std::vector<std::vector<std::string>> rows{{device.name, "ATTRIBUTE", "VALUE", "WEIGHT", "ADDS"}};
  for (const auto& [role, score] : device.condition.scores) {
    for (const roles::Term& term : score.terms) {
      rows.push_back(
          {&term == &score.terms.front() ? fmt::format("{} {:.2f}", role, score.total) : "",
           term.attribute, fmt::format("{:.2f}", term.value), fmt::format("{:.2f}", term.weight),
           fmt::format("{:.3f}", term.value * term.weight)});
    }
  }
  rows.push_back({fmt::format("trust {:.2f}", device.condition.trust)});
  return format_table(rows);
}

struct DevicesCommand {
  bool json = false;
  bool explain = false;
  Connector connector;

  void declare(const Command& command) {
    command.flag("--explain", "Show each term of each score", explain);
    command.flag("--json", "Print a JSON list", json);
    connector.declare(command);
  }

  Exit run() {
    wire::List list;
    std::vector<std::vector<std::string>> rows{
        {"NAME", "SCORE", "ROLES", "BUSY", "LOAD", "BATTERY", "COMMANDS", "STATE"}};
    std::string explanations;
    for (const client::Device& device : connector.connect().devices()) {
      list.push_back(json_form(device));
      rows.push_back(table_row(device));
      if (explain && device.online) explanations += "\n" + explanation(device);
    }
    json ? print_json(list) : print_out(format_table(rows) + explanations);
    return Exit::success;
  }
};

}  // namespace

void add_devices_command(const Command& program) {
  add_command<DevicesCommand>(program, "devices", "List the grid's devices",
                              "skep devices\nskep devices --explain");
}

}  // namespace skep::cli
