// invite, devices and revoke.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "wire/address.hpp"

namespace skep::cli {
namespace {

struct InviteCommand {
  wire::Duration ttl = client::kInvitationLifetime;
  std::vector<std::string> addresses;
  Connector connector;

  void declare(const Command& command) {
    command.option("--ttl", "DURATION", "How long the code works (default: 10m)",
                   [this](const std::string& text) { ttl = wire::parse_duration(text); });
    command.repeated("--address", "HOST:PORT",
                     "Where the new device finds the root; may be repeated",
                     [this](const std::string& text) {
                       addresses.push_back(wire::Address::parse(text).text());
                     });
    connector.declare(command);
  }

  Exit run() {
    print_out(connector.connect().invite(ttl, addresses) + "\n");
    if (stdout_is_terminal()) {
      say(fmt::format("on the new device, run `skep work CODE`; it works once, within {}",
                      wire::format_duration(ttl)));
    }
    return Exit::success;
  }
};

wire::Value json_form(const client::Device& device) {
  return wire::Map{{"name", device.name},       {"online", device.online},
                   {"root", device.root},       {"roles", wire::to_value(device.roles)},
                   {"slots", device.slots},     {"busy", device.busy},
                   {"memory", device.memory},   {"arch", device.arch},
                   {"version", device.release}, {"allows_commands", device.allows_commands}};
}

std::vector<std::string> table_row(const client::Device& device) {
  if (!device.online) return {device.name, "offline"};
  std::string roles;
  for (const std::string& role : device.roles) {
    if (role != "client" || device.roles.size() == 1) roles += (roles.empty() ? "" : ",") + role;
  }
  return {device.name,
          "online",
          roles,
          fmt::format("{}/{}", device.busy, device.slots),
          wire::format_size(device.memory),
          device.arch,
          device.allows_commands ? "yes" : "no"};
}

struct DevicesCommand {
  bool json = false;
  Connector connector;

  void declare(const Command& command) {
    command.flag("--json", "Print a JSON list", json);
    connector.declare(command);
  }

  Exit run() {
    wire::List list;
    std::vector<std::vector<std::string>> rows{
        {"NAME", "STATE", "ROLES", "BUSY", "MEMORY", "ARCH", "COMMANDS"}};
    for (const client::Device& device : connector.connect().devices()) {
      list.push_back(json_form(device));
      rows.push_back(table_row(device));
    }
    json ? print_json(list) : print_out(format_table(rows));
    return Exit::success;
  }
};

struct RevokeCommand {
  std::string name;
  Connector connector;

  void declare(const Command& command) {
    command.argument("NAME", "The device, as `skep devices` lists it", name);
    connector.declare(command);
  }

  Exit run() {
    connector.connect().revoke(name);
    return Exit::success;
  }
};

}  // namespace

void add_membership_commands(const Command& program) {
  add_command<InviteCommand>(program, "invite", "Print a code that pairs one more device",
                             "skep invite\nskep invite --ttl 1h --address home.example.org:7537");
  add_command<DevicesCommand>(program, "devices", "List the grid's devices", "skep devices --json");
  add_command<RevokeCommand>(program, "revoke", "Cut a device off, at once and for good",
                             "skep revoke old-laptop");
}

}  // namespace skep::cli
