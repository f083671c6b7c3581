#pragma once

#include <list>

#include "jobs/runner.hpp"

namespace skep::storm {

/// Stands for one machine's kernel processes, with what can be wrong with them.
class Processes final : public jobs::Runner {
 public:
  struct Traits {
    /// It lacks something, so every command fails there at once.
    bool broken = false;
    bool newer_build = false;
  };

  Processes(wire::Loop& loop, std::unique_ptr<jobs::Runner> sound, Traits traits)
      : loop_(loop), sound_(std::move(sound)), traits_(traits) {}

  static std::string build_name(Traits traits) { return traits.newer_build ? "newer" : "older"; }

  std::shared_ptr<Call> run(jobs::Invocation invocation, Events events) override;
  /// Each command that is running traps the signal, and exits 0 with its work half done.
  void signal_all();

 private:
  struct Running;

  wire::Loop& loop_;
  std::unique_ptr<jobs::Runner> sound_;
  Traits traits_;
  std::list<std::weak_ptr<Running>> commands_;
};

}  // namespace skep::storm
