#pragma once

#include "jobs/context.hpp"
#include "jobs/run/shapes.hpp"

namespace skep::worker {

/// Runs one command in `folder`, adds its stdout and stderr to the context's outputs, and judges
/// how it ended. Returns its exit code, or nothing if it ran out of time.
///
/// | It                                  | So this                         |
/// |-------------------------------------|---------------------------------|
/// | exits non-zero, or runs out of time | fails the context: a result     |
/// | dies by a signal                    | throws: a strike                |
/// | lacks a program or disk space       | throws `Unable`: try elsewhere  |
std::optional<std::int64_t> run_command(const jobs::run::CommandTask& task,
                                        const std::string& folder, jobs::Context& context);

}  // namespace skep::worker
