#pragma once

// Starting, watching and ending processes. A port to another system replaces process_linux.cpp.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "wire/time.hpp"

namespace skep::jobs {

struct Launch {
  /// A program without a slash is looked for on the PATH.
  std::vector<std::string> arguments;
  /// `NAME=value`, over this process's own.
  std::vector<std::string> environment;
  /// What becomes descriptor 0, 1, 2 and so on; -1 is /dev/null. All others are closed.
  std::vector<int> descriptors;
  /// Empty is this process's own.
  std::string folder;
  /// Out of reach of the terminal's Ctrl-C, and easy to end with all its children.
  bool own_group = false;
  /// Signals that wait until the child is ready for them.
  std::vector<int> blocked;
};

/// The child has default signal handling. Throws `std::system_error` if it cannot start.
pid_t spawn(const Launch& launch);

struct Finished {
  bool succeeded = false;
  std::string out;
  /// Its standard error, or else how it ended or why it could not start.
  std::string complaint;
};

/// Runs one of the system's tools to its end.
Finished run_tool(const std::vector<std::string>& arguments, std::string_view input = {});

/// Waits for a child, and returns its wait status.
int reap(pid_t child);
/// Nothing if it is still running.
std::optional<int> try_reap(pid_t child);
/// A descriptor that becomes readable when the child exits, or -1 if this system has none.
int exit_descriptor(pid_t child);
/// Of all of a process's threads. Zero if it is gone.
wire::Duration processor_time(pid_t process);
/// "exited with code 3", or "was killed by signal 11 (Segmentation fault)".
std::string describe_exit(int status);

/// Readies this process to run other people's work: at low priority, with no terminal, deaf to
/// polite signals, and inheriting its descendants' orphans so that none can slip away.
void become_supervisor();
/// Whether SIGTERM, SIGINT or SIGHUP has come to this supervisor from outside its own group, since
/// the last call.
bool was_told_to_stop();

/// Kills every descendant, however it detached itself, and reaps those that are children.
void end_descendants();
/// The resident memory of this process and its descendants.
std::int64_t resident_bytes();

/// Has the allocator keep what is freed. Otherwise each chunk of a transfer gets fresh pages from
/// the system, and faulting those in costs as much as encrypting them.
void keep_freed_memory();
/// Returns what it has kept.
void give_back_memory();

/// Raises the usual limit of 1024 open files, which one device could use up.
void allow_many_connections();

/// The path of this program.
std::string own_program();

}  // namespace skep::jobs
