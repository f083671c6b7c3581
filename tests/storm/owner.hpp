#pragma once

#include "tests/storm/errands.hpp"
#include "tests/storm/world.hpp"

namespace skep::storm {

/// The grid's owner, who posts, cancels, retries and removes jobs through the blocking client, and
/// holds the grid to what it has acknowledged.
class Owner {
 public:
  explicit Owner(World& world) : world_(world), client_(world.grid.client("owner")) {}

  /// Does one thing. It lasts for as long as the grid takes to answer.
  void act();
  /// Ends the call that it is in, if any, as a killed command's would.
  void kill();
  /// On a healed grid: sees every job through to its right answer, and removes it.
  void collect();

 private:
  struct Posted {
    std::string id;
    std::int64_t salt = 0;
    Errand errand;
    client::Terms terms;
    bool acknowledged = false;
    /// It may have been cancelled since it was last retried.
    bool cancelled = false;
    /// Its removal has begun.
    bool removed = false;
    /// The final state in which it has been seen, and in which round.
    std::optional<std::pair<client::JobState, std::int64_t>> seen;
  };

  void add_job();
  void post(Posted& job);
  void tend(Posted& job);
  client::Job find(const Posted& job);
  void judge(Posted& job, const client::JobStatus& status);
  void see_through(Posted& job);
  /// With nothing else to do, the grid needs no retry to get around a broken device.
  void expect_commands_to_pass();

  World& world_;
  std::optional<client::Client> client_;
  bool acting_ = false;
  bool killed_ = false;
  std::deque<Posted> jobs_;
};

}  // namespace skep::storm
