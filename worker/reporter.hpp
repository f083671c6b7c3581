#pragma once

#include <deque>

#include "client/grid.hpp"
#include "client/job_tuples.hpp"

namespace skep::worker {

/// A task as its executer holds it. A spare copy has no claim.
struct Holding {
  wire::ClaimId claim{};
  wire::TupleId tuple{};
  /// Keeps the claim alive. The tasks of one claim share it.
  client::Handle lease;
  bool lapsed = false;
};

/// Writes reports, and only then completes their tasks. Whatever finishes while one batch is on
/// its way goes in the next, so a stream of tiny tasks costs few commits.
class Reporter {
 public:
  struct Item {
    client::Report report;
    Holding holding;
    std::optional<wire::PinId> pin;
    std::optional<wire::Change> tidy;
    /// Called once the report is safe, or can never be.
    std::function<void()> done;
  };

  /// `run_over` is told of a run whose reports are refused because it has ended.
  Reporter(client::Grid& grid, std::function<void(const client::Run&)> run_over)
      : grid_(grid), run_over_(std::move(run_over)) {}

  void add(const client::Run& run, Item item);
  /// Forgets a run's reports, without calling their `done`.
  void abandon(const client::Run& run) { lines_.erase(run.key()); }
  [[nodiscard]] bool idle() const { return lines_.empty(); }

 private:
  struct Line {
    client::Run run;
    std::deque<Item> items;
    /// A batch was refused, so items go one by one until the culprit is found.
    std::size_t singly = 0;
    wire::Lifetime lifetime;
  };

  void send(const std::string& key);
  void sent(const std::string& key, std::size_t count,
            const wire::Expected<wire::Applied>& outcome);

  client::Grid& grid_;
  std::function<void(const client::Run&)> run_over_;
  std::map<std::string, Line> lines_;
};

}  // namespace skep::worker
