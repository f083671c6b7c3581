// serve, work, service, join, pause and resume.

#include <fmt/core.h>

#include <thread>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/device_options.hpp"
#include "client/dial.hpp"
#include "node/daemon.hpp"
#include "node/service.hpp"

namespace skep::cli {
namespace {

/// Pairs, if there is a code. Bad settings must not cost the invitation, so they are tried first.
void pair(const client::Home& home, const node::Settings& settings, node::Standing standing,
          const std::string& code, const Connector& connector) {
  client::Abilities abilities = node::profile_of(settings, standing, {}).abilities;
  if (code.empty()) return;
  node::kernels_with(settings.kernels, abilities);
  client::join(home, {code, settings.name, connector.timeout()});
}

struct ServeCommand {
  std::string code;
  Connector connector;
  wire::Address listen{"0.0.0.0"};
  node::WebOptions web;
  DeviceOptions device;

  void declare(const Command& command) {
    command.optional_argument(
        "CODE", "An invitation, to join a grid as a further server instead of starting one", code);
    connector.declare(command);
    command.option("--listen", "HOST:PORT", "Where to listen (default: 0.0.0.0:7537)",
                   [this](const std::string& text) { listen = wire::Address::parse(text); });
    command.option("--web", "HOST:PORT|off",
                   "Where the page and the HTTP API listen (default on the root: the next port)",
                   [this](const std::string& text) {
                     web.off = text == "off";
                     if (!web.off) web.address = wire::Address::parse(text, wire::kDefaultPort + 1);
                   });
    command.option("--web-cert", "FILE",
                   "The page's certificate chain, as PEM (default: one that Skep makes)",
                   web.certificate);
    command.option("--web-key", "FILE", "Its key, if that is in another file", web.key);
    command.option("--share", "DIR",
                   "On the root: a folder whose files any job may name as share:PATH", web.share);
    device.declare(command);
  }

  node::Settings prepare(const client::Home& home) {
    node::Settings settings = device.settings(home);
    if (!web.share.empty() && (!code.empty() || (home.pairing() && !home.is_root())))
      throw wire::BadInput("--share: only the root can share a folder");
    if (web.certificate.empty() && !web.key.empty())
      throw wire::BadInput("--web-key needs --web-cert");
    if (web.key.empty()) web.key = web.certificate;
    pair(home, settings, node::Standing::further_server, code, connector);
    return settings;
  }

  Exit run() {
    const client::Home home;
    const node::Settings settings = prepare(home);
    wire::start_logging();
    node::serve(home, settings, listen, web, [](const node::Serving& serving) {
      const std::string page =
          serving.page.empty() ? "" : fmt::format("page at {}\n", serving.page);
      print_out(fmt::format("serving on {} as {}\n{}", serving.address.text(), serving.name, page));
      if (!serving.first_invitation || !stderr_is_terminal()) return;
      print_error_text(
          fmt::format("\nTo add a device, run this on it within 10 minutes:\n\n  {}\n\n`skep "
                      "invite` makes more codes, and `skep invite --phone` one for a phone.\n\n",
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

  [[nodiscard]] node::Settings prepare(const client::Home& home) const {
    node::Settings settings = device.settings(home);
    pair(home, settings, node::Standing::worker, code, connector);
    if (!home.pairing())
      throw wire::Error(wire::Code::refused,
                        "this device belongs to no grid; give it a code from `skep invite`");
    return settings;
  }

  [[nodiscard]] Exit run() const {
    const client::Home home;
    const node::Settings settings = prepare(home);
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

/// It takes what `Daemon` takes.
template <class Daemon>
struct InstallCommand {
  Daemon daemon;

  void declare(const Command& command) { daemon.declare(command); }

  Exit run() {
    const client::Home home;
    node::require_service_manager();
    static_cast<void>(daemon.prepare(home));
    // They start with `service install serve` or `work`. The code is a secret, and is spent by now.
    Command::Words options(typed_arguments().begin() + 3, typed_arguments().end());
    if (!daemon.code.empty()) std::erase(options, daemon.code);
    const std::string unit = node::install_service(home, typed_arguments()[2], options);
    node::see_that_services_start_at_boot();
    say(fmt::format("it is running, and starts at boot; `journalctl --user -u {}` shows its log",
                    unit));
    return Exit::success;
  }
};

struct RemoveServiceCommand {
  std::string daemon;

  void declare(const Command& command) { command.argument("WHICH", "serve or work", daemon); }

  [[nodiscard]] Exit run() const {
    if (daemon != "serve" && daemon != "work") throw wire::BadInput("it is `serve` or `work`");
    node::remove_service(daemon);
    return Exit::success;
  }
};

struct JoinCommand {
  std::string address;
  std::string code;
  std::string name;
  Connector connector;

  void declare(const Command& command) {
    command.optional_argument("CODE", "An invitation from `skep invite`", code);
    command.option(
        "--address", "HOST:PORT", "Instead of a code: where this device's root now is",
        [this](const std::string& text) { address = wire::Address::parse(text).text(); });
    command.option("--name", "NAME", "This device's name in the grid (default: the host's name)",
                   name);
    connector.declare(command);
  }

  [[nodiscard]] Exit run() const {
    const client::Home home;
    if (code.empty() == address.empty())
      throw wire::BadInput("give either a code from `skep invite`, or --address");
    if (!address.empty()) {
      client::relocate(home, address, connector.timeout());
      return Exit::success;
    }
    const std::optional<std::string> paired_as = client::join(
        home, {code, name.empty() ? node::load_settings(home).name : name, connector.timeout()});
    say(paired_as ? fmt::format("paired as {}; jobs posted here now go to the grid", *paired_as)
                  : "this device is already paired with that grid");
    return Exit::success;
  }
};

/// The pause is a file in the home, so it lasts through a reboot.
template <bool kPause>
struct PauseCommand {
  void declare(const Command& /*command*/) {}

  [[nodiscard]] Exit run() const {
    using namespace std::chrono_literals;
    const client::Home home;
    kPause ? home.write(roles::kPauseFile, "") : wire::remove_tree(home / roles::kPauseFile);
    if (!node::is_running(home)) {
      say("no device is running with this home; that will hold when one starts");
      return Exit::success;
    }
    for (auto waited = 0ms; home.has(node::kObeyedFile) != kPause && waited < 5s; waited += 20ms) {
      std::this_thread::sleep_for(20ms);
    }
    return Exit::success;
  }
};

}  // namespace

void add_device_commands(const Command& program) {
  add_command<ServeCommand>(program, "serve", "Start the grid's server, which also does work",
                            "skep serve\nskep serve --listen 127.0.0.1:7600 --slots 0\nskep serve "
                            "skep1-... --hosts results");
  add_command<WorkCommand>(program, "work", "Lend this device to a grid",
                           "skep work skep1-...\nskep work --slots 2 --allow-commands");
  const Command service = program.add("service", "Have the server or a worker start at boot",
                                      "skep service install work skep1-... --allow-commands");
  const Command install =
      service.add("install", "Pair if need be, and enable a systemd user unit with these options",
                  "skep service install serve");
  add_command<InstallCommand<ServeCommand>>(install, "serve", "Install `skep serve`",
                                            "skep service install serve --share ~/data");
  add_command<InstallCommand<WorkCommand>>(install, "work", "Install `skep work`",
                                           "skep service install work skep1-... --slots 3");
  add_command<RemoveServiceCommand>(service, "remove",
                                    "Stop it and remove its unit. The device stays paired",
                                    "skep service remove work");
  add_command<JoinCommand>(
      program, "join", "Pair a device that only posts jobs",
      "skep join skep1-... --name netbook\nskep join --address 192.168.1.30:7537");
  add_command<PauseCommand<true>>(
      program, "pause", "Have this device hand back its tasks, and take no more", "skep pause");
  add_command<PauseCommand<false>>(program, "resume", "End a pause", "skep resume");
}

}  // namespace skep::cli
