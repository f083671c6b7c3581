#pragma once

#include <set>

#include "composer/ledger.hpp"

namespace skep::composer {

/// A device that lacks something may fail many tasks before a sound one has finished its first.
/// Until then nobody can tell whether the tasks or the device are at fault, so those reports are
/// left in their space, and this remembers them. Nothing here is stored: a new composer finds the
/// same reports.
class HeldFailures {
 public:
  /// True if the report is to stay where it is for now.
  bool hold(const Ledger& ledger, const client::Report& report);
  /// True if the held reports should be read again, since they may now be settled. They are then
  /// forgotten. `unfinished` counts the tasks that have been offered, with the held ones.
  bool release(const Ledger& ledger, std::size_t unfinished);
  /// No task is running anywhere, so no success is to be hoped for.
  void give_up_waiting() { patient_ = patient_ && tasks_.empty(); }
  /// Call it when the reports are about to be read from the start.
  void forget();

  [[nodiscard]] const std::set<TaskId>& tasks() const { return tasks_; }

 private:
  /// Some device that has failed little may yet succeed.
  [[nodiscard]] bool has_hope(const Ledger& ledger, const std::string& besides = {}) const;

  std::set<TaskId> tasks_;
  std::map<std::string, std::int64_t> by_device_;
  bool patient_ = true;
};

}  // namespace skep::composer
