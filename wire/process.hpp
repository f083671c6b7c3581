#pragma once

// Starting other programs, and waiting for them.

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wire/file.hpp"

namespace skep::wire {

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
  /// That, and apart from this process in the scheduler's eyes too.
  bool own_session = false;
  /// Signals that wait until the child is ready for them.
  std::vector<int> blocked;
};

/// The child has default signal handling. Throws `std::system_error` if it cannot start.
pid_t spawn(const Launch& launch);

/// Two connected sockets, one of them for a child. Throws `std::system_error`.
std::pair<File, File> socket_pair();

struct Finished {
  bool started = false;
  bool succeeded = false;
  std::string out;
  /// Its standard error, or else how it failed or why it could not start.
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
/// "exited with code 3", or "was killed by signal 11 (Segmentation fault)".
std::string describe_exit(int status);

}  // namespace skep::wire
