// leave and revoke.

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <filesystem>
#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "node/daemon.hpp"
#include "node/revocations.hpp"

namespace skep::cli {
namespace {

struct LeaveCommand {
  bool copy = false;
  Connector connector;

  void declare(const Command& command) {
    command.flag("--copy", "This home is a copy of another device's, which is to stay in the grid",
                 copy);
    connector.declare(command);
  }

  Exit run() {
    const client::Home home;
    if (!home.pairing()) throw wire::BadInput("this device belongs to no grid");
    if (home.is_root() || home.has(client::kDatabaseFile)) {
      throw wire::BadInput(fmt::format(
          "this is a server's home, with jobs and tuples in it; to be rid of those too, "
          "remove {} yourself",
          home.path()));
    }
    if (home.has("pilots") && !std::filesystem::is_empty(home / "pilots"))
      throw wire::BadInput(
          "this device has pilots out; run `skep pilots slurm`, and stop that with Ctrl-C, to "
          "recall them");
    const std::optional<wire::File> lock = home.try_lock(node::kDeviceLock);
    if (!lock) throw wire::BadInput("`skep work` is running here; stop it first");
    if (!copy) {
      auto told = wire::attempt([&] {
        const client::Client client = connector.connect();
        client.revoke(client.name(), {.keep_invited = true});
        return wire::Ok{};
      });
      if (told.failed_with(wire::Code::interrupted)) return Exit::interrupted;
      if (!told)
        say("the grid was not told, so it lists this device until `skep revoke` is run there");
    }
    home.forget_identity();
    for (const char* name :
         {"cache", "downloads", "outputs", "scratch", "underway", "servers.json"})
      wire::remove_tree(home / name);
    wire::remove_tree(home / node::kRevocationsFile);
    return Exit::success;
  }
};

struct RevokeCommand {
  std::string name;
  client::RevokeOptions options;
  Connector connector;

  void declare(const Command& command) {
    command.argument("NAME", "The device, as `skep devices` lists it", name);
    command.flag("--keep-invited", "The devices that it invited stay, but for guests and pilots",
                 options.keep_invited);
    command.flag("--force",
                 "Revoke a server even if its jobs cannot be moved to the root, and are lost",
                 options.force);
    connector.declare(command);
  }

  Exit run() {
    const client::Revoked revoked = connector.connect().revoke(name, options);
    const auto tell = [](std::string_view what, const std::vector<std::string>& names) {
      if (!names.empty()) say(fmt::format("{}: {}", what, fmt::join(names, ", ")));
    };
    tell("jobs moved to the root", revoked.moved);
    tell("jobs lost", revoked.lost);
    tell(fmt::format("revoked too, since they came in through {}", name), revoked.invited);
    return Exit::success;
  }
};

}  // namespace

void add_membership_commands(const Command& program) {
  add_command<LeaveCommand>(
      program, "leave", "Leave the grid, and erase this device's pairing and cache", "skep leave");
  add_command<RevokeCommand>(program, "revoke",
                             "Cut a device off for good, with those that it invited",
                             "skep revoke old-laptop");
}

}  // namespace skep::cli
