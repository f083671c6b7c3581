#pragma once

#include <memory>

#include "jobs/kind.hpp"

namespace skep::worker {

/// The kind that runs users' own commands. Its process must be a supervisor, as every kernel
/// process is: it ends all of its descendants after each task.
std::unique_ptr<jobs::JobKind> make_command_kind();

}  // namespace skep::worker
