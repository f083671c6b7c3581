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
    std::function<void(const Said&)> said;
    /// A file in it is the receiver's to move or remove.
    std::function<void(Saved)> saved;
  };

  /// Destroying it ends the call, and all that it started.
  class Call {
   public:
    virtual ~Call() = default;
    /// Unless the call ends first, `saved` follows with `asked` set.
    virtual void ask_to_save() = 0;
  };

  virtual ~Runner() = default;
  [[nodiscard]] virtual std::shared_ptr<Call> run(Invocation invocation, Events events) = 0;
  /// From now on tasks run for no more than this share of their time, for the owner's sake.
  virtual void hold_to(double /*share*/) {}
};

/// The command line of the kernel program for each kind.
using KernelPrograms = std::map<std::string, std::vector<std::string>>;

struct Manners {
  /// Tasks are held to this share of their time.
  double cpu_share = 1;
  /// They give way to all else on the machine, and not only to what this session runs.
  bool yields = false;
};

/// Runs each call in a child process, which is kept for the next call and ended when idle.
/// Scratch files go to `folder`.
std::unique_ptr<Runner> make_process_runner(wire::AsioLoop& loop, KernelPrograms programs,
                                            std::string folder, Manners manners = {});

/// A call that does nothing until `delay` has passed, and then runs `action`.
std::shared_ptr<Runner::Call> delayed_call(wire::Loop& loop, wire::Duration delay,
                                           Runner::Events events,
                                           std::function<Outcome(const Runner::Events&)> action);

/// How long a call takes on the simulated clock.
using CallTime = std::function<wire::Duration(const Invocation&)>;

/// Runs each call on the loop itself, with its data in memory.
std::unique_ptr<Runner> make_inline_runner(wire::Loop& loop, Kinds kinds, CallTime time = {});

}  // namespace skep::jobs
