#pragma once

#include <memory>

#include "cli/command.hpp"

namespace skep::cli {

void add_backup_commands(const Command& program);
void add_device_commands(const Command& program);
void add_devices_command(const Command& program);
void add_doctor_command(const Command& program);
void add_invite_command(const Command& program);
void add_membership_commands(const Command& program);
void add_numerical_commands(const Command& program);
void add_submit_command(const Command& program);
void add_run_command(const Command& program);
void add_job_commands(const Command& program);
void add_logs_command(const Command& program);
void add_pilots_command(const Command& program);
void add_sim_command(const Command& program);
void add_topology_command(const Command& program);
void add_tuple_commands(const Command& program);

/// Adds a command whose options are the members of a `Options`, which has `declare(Command)` and
/// `Exit run()`.
template <class Options>
void add_command(const Command& parent, const std::string& name, const std::string& purpose,
                 const std::string& examples) {
  const Command command = parent.add(name, purpose, examples);
  const auto options = std::make_shared<Options>();
  options->declare(command);
  command.runs([options] { return options->run(); });
}

}  // namespace skep::cli
