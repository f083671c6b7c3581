// devices.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "client/device_status.hpp"

namespace skep::cli {
namespace {

std::string percent(double share) { return fmt::format("{:.0f}%", share * 100); }

std::vector<std::string> table_row(const client::Device& device) {
  const std::string name = device.guest ? device.name + " (guest)" : device.name;
  if (device.phone)
    return {name,
            "-",
            "-",
            "-",
            "-",
            "-",
            device.allows_commands ? "posts them" : "no",
            "uses the page or API"};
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
