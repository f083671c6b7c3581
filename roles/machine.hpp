#pragma once

#include <cstdint>
#include <string>

namespace skep::roles {

/// What does not change while a device runs.
struct Machine {
  /// Those that this process may use.
  std::int64_t cores = 1;
  std::int64_t memory = 0;
  /// As `uname -m` prints it.
  std::string arch;
};

Machine probe_machine();

}  // namespace skep::roles
