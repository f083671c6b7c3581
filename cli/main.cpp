#include <csignal>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/minder.hpp"
#include "cli/signals.hpp"
#include "jobs/process_linux.hpp"
#include "node/settings.hpp"
#include "worker/commands/command_kind.hpp"

namespace skep::cli {
namespace {

Exit exit_for(wire::Code code) {
  switch (code) {
    case wire::Code::bad_input:
      return Exit::bad_input;
    case wire::Code::refused:
    case wire::Code::unreachable:
      return Exit::unreachable;
    case wire::Code::interrupted:
      return Exit::interrupted;
    default:
      return Exit::failure;
  }
}

/// Declaring them all takes a millisecond, so it stops once `wanted` is there.
void declare_commands(const Command& program, const std::string& wanted) {
  struct Family {
    const char* heading;
    void (*declare)(const Command&);
  };
  for (const auto& [heading, declare] : {Family{"Post a job", add_numerical_commands},
                                         {"Post a job", add_run_command},
                                         {"Post a job", add_submit_command},
                                         {"Look after jobs", add_job_commands},
                                         {"Look after jobs", add_logs_command},
                                         {"Run a grid", add_device_commands},
                                         {"Run a grid", add_invite_command},
                                         {"Run a grid", add_membership_commands},
                                         {"Run a grid", add_devices_command},
                                         {"Run a grid", add_pilots_command},
                                         {"Run a grid", add_backup_commands},
                                         {"Run a grid", add_doctor_command},
                                         {"Use the space", add_tuple_commands},
                                         {"Plan a grid", add_topology_command},
                                         {"Plan a grid", add_sim_command}}) {
    declare(program.group(heading));
    if (program.has(wanted)) return;
  }
}

int run_program(const Command::Words& arguments) {
  // The daemons deal with signals themselves.
  constexpr auto kDaemons = std::to_array<std::string_view>({"serve", "work", "pilots"});
  if (arguments.empty() || std::ranges::count(kDaemons, arguments[0]) == 0) catch_signals();
  std::signal(SIGPIPE, SIG_IGN);
  try {
    const std::string wanted = arguments.empty() ? "" : arguments.front();
    return static_cast<int>(run_command_line(
        arguments, [&](const Command& program) { declare_commands(program, wanted); }));
  } catch (const BrokenPipe&) {
    return 128 + SIGPIPE;
  } catch (const wire::Error& error) {
    if (error.code() != wire::Code::interrupted) say(error.what());
    return static_cast<int>(exit_for(error.code()));
  } catch (const std::exception& error) {
    say(error.what());
    return static_cast<int>(Exit::failure);
  }
}

}  // namespace
}  // namespace skep::cli

int main(int argc, char** argv) {
  using namespace skep::cli;
  if (argc == 2 && argv[1] == skep::node::kCommandKernelWord) {
    return skep::jobs::serve_kinds(
        {{skep::client::kCommandKind, skep::worker::make_command_kind()}});
  }
  if (argc > 2 && argv[1] == kMinderWord) return run_minder({argv + 2, argv + argc});
  skep::jobs::keep_freed_memory();
  const int code = run_program({argv + 1, argv + argc});
  remove_scratch_folder();
  return signal_received() != 0 ? 128 + signal_received() : code;
}
