#pragma once

#include "jobs/context.hpp"
#include "jobs/run/shapes.hpp"

namespace skep::worker {

struct Exited {
  /// Nothing if it was stopped.
  std::optional<std::int64_t> code;
  /// What its streams have left of its limit on output.
  std::int64_t room = 0;
};

void fail_for_output(const jobs::run::CommandTask& task, jobs::Context& context);

/// Runs one command in `folder`, adds its stdout and stderr to the context's outputs, and judges
/// how it ended.
///
/// | It                                  | So this                         |
/// |-------------------------------------|---------------------------------|
/// | exits non-zero, or passes a limit   | fails the context: a result     |
/// | dies by a signal                    | throws: a strike                |
/// | lacks a program or disk space       | throws `Unable`: try elsewhere  |
Exited run_command(const jobs::run::CommandTask& task, const std::string& folder,
                   jobs::Context& context);

}  // namespace skep::worker
