// pilots.

#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "cli/commands.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/device_options.hpp"
#include "client/drivers.hpp"
#include "coordinator/pilots.hpp"
#include "wire/address.hpp"

namespace skep::cli {
namespace {

/// For one answer from the grid, and for all pilots to leave.
constexpr auto kPilotsPatience = std::chrono::seconds(60);

/// Holds the signals to stop until they are asked for. Make it before any thread starts.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
      sigaddset(&signals_, SIGHUP);  // Unless under nohup.
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  [[nodiscard]] bool come_within(wire::Duration time) const {
    const timespec wait{static_cast<time_t>(time.count() / 1'000'000),
                        static_cast<long>(time.count() % 1'000'000 * 1000)};
    return sigtimedwait(&signals_, nullptr, &wait) > 0;
  }

 private:
  sigset_t signals_{};
};

struct SlurmCommand {
  coordinator::Pilots::Options options{.most = 0};
  bool dry_run = false;
  wire::Duration interval = std::chrono::seconds(10);
  Command::Words stray;
  DeviceOptions device;
  Connector connector;

  void declare(const Command& command) {
    command.arguments("SBATCH_OPTIONS",
                      "After --, such as --partition=short --time=1:00:00 --cpus-per-task=8", stray,
                      &options.sbatch_options);
    command.option(
        "--max", "N", "The most pilots, counting those that wait in the queue",
        [this](const std::string& text) { options.most = wire::parse_integer(text, 1, 1000); });
    command.flag("--dry-run", "Print a pilot's script, and submit nothing", dry_run);
    command.repeated("--address", "HOST:PORT", "Where compute nodes find the root; may be repeated",
                     [this](const std::string& text) {
                       options.addresses.push_back(wire::Address::parse(text).text());
                     });
    command.option("--interval", "DURATION",
                   "How often to look at the backlog and the queue (default: 10s)",
                   [this](const std::string& text) {
                     interval = wire::parse_duration(text);
                     if (interval < std::chrono::seconds(1))
                       throw wire::BadInput("it is at least 1s");
                   });
    connector.declare(command);
    device.declare(command, "Device options, for the pilots");
  }

  /// True unless it failed in a way that may pass.
  static bool survives(const coordinator::Pilots& pilots, const std::function<bool()>& step) {
    const client::ThreadDriver::Patience patience(kPilotsPatience);
    auto outcome = wire::attempt(step);
    if (outcome.failed_with(wire::Code::refused)) {
      pilots.abandon();
      throw wire::Error(wire::Code::refused,
                        fmt::format("{}. Its pilots are cancelled; revoke them from another device",
                                    outcome.error().what()));
    }
    if (!outcome)
      wire::log_warning(outcome.failed_with(wire::Code::interrupted) ? "the grid does not answer"
                                                                     : outcome.error().what());
    return outcome && *outcome;
  }

  Exit run() {
    if (!stray.empty())
      throw wire::BadInput(
          fmt::format("'{}' stands before the --, after which sbatch's options go", stray.front()));
    if (options.most == 0) throw wire::BadInput("--max is needed: how many pilots may there be?");
    const client::Home home;
    // This home's config.toml is for this machine, and not for the compute nodes.
    const node::Settings settings = device.applied_to({});
    if (!settings.name.empty()) throw wire::BadInput("--name: each pilot gets a name of its own");
    coordinator::slurm::prepare(options.sbatch_options);
    options.abilities = node::profile_of(settings, node::Standing::worker, {.cores = 1}).abilities;
    node::kernels_with(settings.kernels, options.abilities);
    options.device_options = device.words();
    if (dry_run) {
      print_out(coordinator::Pilots::script(home, "NAME", options));
      return Exit::success;
    }

    coordinator::slurm::queue();  // Without Slurm, it says so now.
    const StopSignals signals;
    wire::start_logging();
    coordinator::Pilots pilots(home, client::Client::connect({.timeout = connector.timeout()}),
                               options);
    const auto start = std::chrono::steady_clock::now();
    do {
      survives(pilots, [&] {
        pilots.tend(wire::Instant() + std::chrono::duration_cast<wire::Duration>(
                                          std::chrono::steady_clock::now() - start));
        return true;
      });
    } while (!signals.come_within(interval));

    wire::log_info("recalling the pilots");
    for (const auto end = std::chrono::steady_clock::now() + kPilotsPatience;
         !survives(pilots, [&] { return pilots.recall(); });) {
      if (signals.come_within(std::chrono::seconds(1)) || std::chrono::steady_clock::now() > end)
        throw wire::Error(
            wire::Code::failed,
            "some pilots are left; the next `skep pilots slurm` adopts or revokes them");
    }
    return Exit::success;
  }
};

}  // namespace

void add_pilots_command(const Command& program) {
  const std::string example =
      "skep pilots slurm --max 20 --allow-commands -- --time=1:00:00 --cpus-per-task=8";
  add_command<SlurmCommand>(program.add("pilots", "Borrow workers from a batch system", example),
                            "slurm", "Submit workers through sbatch while the grid has a backlog",
                            example);
}

}  // namespace skep::cli
