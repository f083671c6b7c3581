#pragma once

#include <memory>

#include "jobs/kind.hpp"

namespace skep::kernels {

/// The kind "factor". Making it costs nothing: its tables and libraries start on first use.
/// Every call, to every one of them in a process, must come from the same thread.
std::unique_ptr<jobs::JobKind> make_factor();

}  // namespace skep::kernels
