#pragma once

// SIGKILL leaves a program no time to clear up. So what must not outlast a command is in the care
// of a second process, which finds a pipe closed when the first has gone.

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "wire/file.hpp"

namespace skep::cli {

/// While the handle lasts, `folder` is removed if this process is killed.
[[nodiscard]] std::shared_ptr<void> mind_folder(const std::string& folder);

/// A user's command that is killed, with all that it has started, if this process is.
class MindedCommand {
 public:
  /// It shares this process's stdout and stderr. Throws `std::system_error` if it cannot start.
  MindedCommand(const std::vector<std::string>& arguments, const wire::File& input);

  /// Passes SIGINT, SIGTERM or SIGHUP on to it.
  void signal(int number) const;
  /// Its wait status.
  int wait();

 private:
  /// The minder reports on this, and takes its closing for this process's death.
  wire::File link_;
  pid_t minder_ = 0;
  pid_t command_ = 0;
};

/// The hidden subcommand with which `skep` minds a command, and the whole of its `main`.
inline constexpr std::string_view kMinderWord = "--minder";
int run_minder(const std::vector<std::string>& arguments);

}  // namespace skep::cli
