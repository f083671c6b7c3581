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

/// Writes reports, and only then completes their tasks. A report waits a moment for those that are
/// about to follow it, and whatever finishes while one batch is on its way goes in the next. So a
/// stream of tiny tasks costs few commits.
class Reporter {
 public:
  /// The longest that a report waits for others.
  static constexpr wire::Duration kGathering = std::chrono::milliseconds(20);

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

  /// `coming` is how many more of the run's reports are expected at once.
  void add(const client::Run& run, Item item, std::size_t coming = 0);
  /// Forgets a run's reports, without calling their `done`.
  void abandon(const client::Run& run) { lines_.erase(run.key()); }
  [[nodiscard]] bool idle() const { return lines_.empty(); }

 private:
  struct Line {
    Line(wire::Loop& loop, client::Run its_run) : run(std::move(its_run)), gathering(loop) {}

    client::Run run;
    std::deque<Item> items;
    /// A batch was refused, so items go one by one until the culprit is found.
    std::size_t singly = 0;
    std::size_t coming = 0;
    bool sending = false;
    /// Ends the wait for those that are coming.
    wire::Timer gathering;
    wire::Lifetime lifetime;
  };

  void send_or_gather(const std::string& key);
  void send(const std::string& key);
  void sent(const std::string& key, std::size_t count,
            const wire::Expected<wire::Applied>& outcome);

  client::Grid& grid_;
  std::function<void(const client::Run&)> run_over_;
  std::map<std::string, Line> lines_;
};

}  // namespace skep::worker
