#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "client/job.hpp"

namespace skep::cli {

/// A bar with the rate and the time left, on a terminal only, and only once the work has gone on
/// long enough to want one. Any thread may advance it.
class ProgressBar {
 public:
  enum class Unit { tasks, runs, bytes };

  ProgressBar(std::string label, Unit unit, std::int64_t total = 0);
  ~ProgressBar();

  void set(std::int64_t done, std::int64_t total);
  void add(std::int64_t more);
  /// Shows words in place of the bar.
  void show(std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  bool due();
  void draw();

  std::string label_;
  Unit unit_;
  std::mutex mutex_;
  std::int64_t done_ = 0;
  std::int64_t total_;
  Clock::time_point next_draw_;
  /// Recent readings, for the rate.
  std::deque<std::pair<Clock::time_point, std::int64_t>> readings_;
};

/// Keeps the user posted on a job that they are waiting for.
class JobProgress {
 public:
  void update(const client::JobStatus& status);

 private:
  std::optional<ProgressBar> bar_;
  std::string last_wait_;
  bool warned_ = false;
  std::set<std::string> told_of_;
};

/// True if the job has missed its deadline or is predicted to, and that has now been said.
bool warn_of_lateness(const client::JobStatus& status);

}  // namespace skep::cli
