#pragma once

// The plans, tasks and results of a factor job. A stage is a wave of batches, or a search for a
// factor of one hard composite.

#include "jobs/factor/line.hpp"

namespace skep::kernels::factor {

using jobs::factor::Factors;

/// Task i is the batch from byte `cuts[i]` of the input to byte `cuts[i + 1]`.
struct WavePlan {
  static constexpr std::string_view kType = "wave";
  std::vector<std::int64_t> cuts;
  SKEP_FIELDS(cuts)
};

struct SearchPlan {
  static constexpr std::string_view kType = "search";
  std::string composite;
  /// The curves before this one were tried on it, or on a multiple of it.
  std::int64_t first_curve = 0;
  SKEP_FIELDS(composite, first_curve)
};

using Plan = std::variant<WavePlan, SearchPlan>;

/// Its input is this range of the order's. Its output is a line for each number there.
struct BatchTask {
  static constexpr std::string_view kType = "batch";
  std::int64_t begin = 0;
  std::int64_t end = 0;
  SKEP_FIELDS(begin, end)
};

/// The curves from `first` up to, but not including, `end`.
struct CurvesTask {
  static constexpr std::string_view kType = "curves";
  std::string composite;
  int family = 0;
  std::int64_t first = 0;
  std::int64_t end = 0;
  SKEP_FIELDS(composite, family, first, end)
};

struct SieveTask {
  static constexpr std::string_view kType = "sieve";
  std::string composite;
  SKEP_FIELDS(composite)
};

using TaskArgs = std::variant<BatchTask, CurvesTask, SieveTask>;

struct BatchResult {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// The composites of each line that has any, since `compose` reads no outputs.
  std::vector<std::vector<std::string>> unfinished;
  SKEP_FIELDS(begin, end, unfinished)
};

/// Of curves or the sieve.
struct SearchResult {
  /// Two or more, or nothing if the task found none.
  std::optional<Factors> factors;
  SKEP_FIELDS(factors)
};

}  // namespace skep::kernels::factor
