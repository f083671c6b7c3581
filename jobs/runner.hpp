#pragma once

#include "jobs/call.hpp"
#include "jobs/kernel_main.hpp"
#include "wire/asio_loop.hpp"

namespace skep::jobs {

/// Runs kinds' code for the executer and the composer.
class Runner {
 public:
  struct Events {
    std::function<void(Outcome)> done;
    std::function<void(const wire::Value& news)> said;
  };

  virtual ~Runner() = default;
  /// Dropping the handle ends the call, and all that it started.
  [[nodiscard]] virtual std::shared_ptr<void> run(Invocation invocation, Events events) = 0;
};

/// The command line of the kernel program for each kind.
using KernelPrograms = std::map<std::string, std::vector<std::string>>;

/// Runs each call in a child process, which is kept for the next call and ended when idle.
/// Scratch files go to `folder`.
std::unique_ptr<Runner> make_process_runner(wire::AsioLoop& loop, KernelPrograms programs,
                                            std::string folder);

/// How long a call takes on the simulated clock.
using CallTime = std::function<wire::Duration(const Invocation&)>;

/// Runs each call on the loop itself, with its data in memory.
std::unique_ptr<Runner> make_inline_runner(wire::Loop& loop, Kinds kinds, CallTime time = {});

}  // namespace skep::jobs
