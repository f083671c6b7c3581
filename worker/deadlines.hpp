#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace skep::worker {

/// A job with a due time. On j slots it takes `fixed + divisible / j` seconds.
struct DueJob {
  double fixed = 0;
  double divisible = 0;
  /// From now. It may have passed.
  double due = 0;
  /// More would find no task.
  std::int64_t most_slots = 1;

  [[nodiscard]] double lateness(std::int64_t slots) const;
};

/// The least-lateness allocation. Each job gets the fewest slots that meet its due time. While that
/// is more than there are, the job whose lateness grows least loses one, but never its last.
std::vector<std::int64_t> allocate_slots(std::span<const DueJob> jobs, std::int64_t slots);

}  // namespace skep::worker
