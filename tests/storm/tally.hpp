#pragma once

// A kind of job whose answer shows whether each task counted exactly once.

#include <set>

#include "client/job.hpp"
#include "jobs/kind.hpp"

namespace skep::storm {

/// Each task of the first stage scrambles its share of the input, and is checked. Each task of the
/// second sums one of those outputs.
struct Tally {
  std::int64_t salt = 0;
  std::int64_t tasks = 1;
  /// Each task's share.
  std::int64_t bytes = 1;
  std::int64_t window = 1;
  SKEP_FIELDS(salt, tasks, bytes, window)

  [[nodiscard]] std::string input() const;
  /// What is wrong with a finished job's answer, or nothing.
  [[nodiscard]] std::string fault_in(const std::vector<client::Part>& answer,
                                     const client::JobStatus& status) const;
};

inline const std::string kTallyKind = "tally";

/// The first task of a job crashes for as long as its salt is in `poisoned`.
jobs::Kinds tally_kinds(const std::set<std::int64_t>& poisoned);

}  // namespace skep::storm
