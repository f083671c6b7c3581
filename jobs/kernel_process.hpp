#pragma once

#include <sys/types.h>

#include "jobs/process_linux.hpp"
#include "jobs/runner.hpp"
#include "wire/file.hpp"

namespace skep::jobs {

/// The parent's side of one kernel process. It makes one call at a time.
class KernelProcess {
 public:
  /// Throws `std::system_error` if the program cannot start.
  KernelProcess(wire::AsioLoop& loop, const std::vector<std::string>& command, bool own_session);
  KernelProcess(const KernelProcess&) = delete;
  KernelProcess& operator=(const KernelProcess&) = delete;
  /// Hangs up, and blocks until the process is gone. After `has_ended`, that takes no time.
  ~KernelProcess();

  /// `events.done` may destroy this object.
  void call(const Invocation& invocation, Runner::Events events);
  [[nodiscard]] bool usable() const { return reading_ != nullptr; }

  void ask_to_save() const;
  /// Stops or continues the process, with those of its descendants that stayed in its group.
  void hold(bool held);
  [[nodiscard]] wire::Duration processor_time() const { return jobs::processor_time(process_); }

  /// Has the process end itself and all that it started. No more events come.
  void hang_up();
  /// After `hang_up`. A process that takes too long about it is killed.
  bool has_ended();

 private:
  void write_some();
  void read_some();
  /// Kills whatever is left in the process's group, and returns the process's wait status.
  int finish_off();

  wire::AsioLoop& loop_;
  pid_t process_ = 0;
  bool held_ = false;
  wire::File invocations_;
  wire::File outcomes_;
  wire::AsioLoop::Handle reading_;
  wire::AsioLoop::Handle writing_;
  std::string outgoing_;
  std::size_t sent_ = 0;
  std::string received_;
  Runner::Events events_;
  wire::Instant patience_ends_;
};

}  // namespace skep::jobs
