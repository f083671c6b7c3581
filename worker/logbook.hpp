#pragma once

#include <memory>

#include "client/home.hpp"
#include "client/job_tuples.hpp"

namespace skep::worker {

/// A task that has been running for a while.
struct Underway {
  client::Run run;
  std::int64_t stage = 0;
  std::int64_t task = 0;
  std::int64_t generation = 0;
  wire::ClaimId claim{};
  wire::TupleId tuple{};
  SKEP_FIELDS(run, stage, task, generation, claim, tuple)
};

/// Outlives its device's process. What a device finds here on starting, it died while running;
/// that is how a crash is told from a sleep or a lost link, which the server cannot tell apart.
class Logbook {
 public:
  virtual ~Logbook() = default;
  virtual std::vector<Underway> read() = 0;
  virtual void write(const std::vector<Underway>& tasks) = 0;
};

class MemoryLogbook final : public Logbook {
 public:
  std::vector<Underway> read() override { return tasks_; }
  void write(const std::vector<Underway>& tasks) override { tasks_ = tasks; }

 private:
  std::vector<Underway> tasks_;
};

/// Not synced, and its errors are ignored: losing it only loses a hint.
std::unique_ptr<Logbook> open_logbook(const client::Home& home);

}  // namespace skep::worker
