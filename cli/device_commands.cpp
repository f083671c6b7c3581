// serve, work and join.

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "client/dial.hpp"
#include "node/daemon.hpp"

namespace skep::cli {
namespace {

/// The device options, which override config.toml for one run.
class DeviceOptions {
 public:
  void declare(const Command& command) {
    const Command group = command.group("Device options, also read from $SKEP_HOME/config.toml");
    for (const node::Setting& setting : node::all_settings()) {
      const auto set = [this, &setting](const std::string& value) {
        node::Settings trial;
        setting.set(trial, value);
        given_.emplace_back(&setting, value);
      };
      const std::string name = fmt::format("--{}", setting.name);
      if (setting.value.empty()) {
        group.flag(name, std::string(setting.help), [set] { set("true"); });
      } else {
        group.option(name, std::string(setting.value), std::string(setting.help), set);
      }
    }
  }

  [[nodiscard]] node::Settings settings(const client::Home& home) const {
    node::Settings settings = node::load_settings(home);
    for (const auto& [setting, value] : given_) setting->set(settings, value);
    return settings;
  }

 private:
  std::vector<std::pair<const node::Setting*, std::string>> given_;
};

struct ServeCommand {
  wire::Address listen{"0.0.0.0"};
  DeviceOptions device;

  void declare(const Command& command) {
    command.option("--listen", "HOST:PORT", "Where to listen (default: 0.0.0.0:7537)",
                   [this](const std::string& text) { listen = wire::Address::parse(text); });
    device.declare(command);
  }

  [[nodiscard]] Exit run() const {
    const client::Home home;
    wire::start_logging();
    node::serve(home, device.settings(home), listen, [](const node::Serving& serving) {
      print_out(fmt::format("serving on {} as {}\n", serving.address.text(), serving.name));
      if (!serving.first_invitation || !stderr_is_terminal()) return;
      print_error_text(
          fmt::format("\nTo add a device, run this on it within 10 minutes:\n\n  {}\n\n`skep "
                      "invite` makes more codes.\n\n",
                      emphasised("skep work " + serving.first_invitation())));
    });
    return Exit::success;
  }
};

struct WorkCommand {
  std::string code;
  Connector connector;
  DeviceOptions device;

  void declare(const Command& command) {
    command.optional_argument("CODE",
                              "An invitation from `skep invite`; needed only the first time", code);
    connector.declare(command);
    device.declare(command);
  }

  [[nodiscard]] Exit run() const {
    const client::Home home;
    const node::Settings settings = device.settings(home);
    node::profile_of(settings, false);  // Bad settings must not cost the invitation.
    if (!code.empty()) client::join(home, {code, settings.name, connector.timeout()});
    wire::start_logging();
    node::work(home, settings, [&](const std::string& name, std::int64_t slots) {
      print_out(fmt::format("working as {} with {}\n", name, wire::plural(slots, "slot")));
      if (!settings.name.empty() && settings.name != name) {
        say(fmt::format("a device keeps the name that it paired under, so this one is not {}",
                        settings.name));
      }
    });
    return Exit::success;
  }
};

struct JoinCommand {
  std::string code;
  std::string name;
  Connector connector;

  void declare(const Command& command) {
    command.argument("CODE", "An invitation from `skep invite`", code);
    command.option("--name", "NAME", "This device's name in the grid (default: the host's name)",
                   name);
    connector.declare(command);
  }

  [[nodiscard]] Exit run() const {
    const client::Home home;
    const std::optional<std::string> paired_as = client::join(
        home, {code, name.empty() ? node::load_settings(home).name : name, connector.timeout()});
    say(paired_as ? fmt::format("paired as {}; jobs posted here now go to the grid", *paired_as)
                  : "this device is already paired with that grid");
    return Exit::success;
  }
};

}  // namespace

void add_device_commands(const Command& program) {
  add_command<ServeCommand>(program, "serve", "Start the grid's server, which also does work",
                            "skep serve\nskep serve --listen 127.0.0.1:7600 --slots 0");
  add_command<WorkCommand>(program, "work", "Lend this device to a grid",
                           "skep work skep1-...\nskep work --slots 2 --allow-commands");
  add_command<JoinCommand>(program, "join", "Pair a device that only posts jobs",
                           "skep join skep1-... --name netbook");
}

}  // namespace skep::cli
