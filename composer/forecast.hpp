#pragma once

#include <deque>
#include <span>

#include "client/job_tuples.hpp"

namespace skep::composer {

/// Predicts the rest of one job: from the cost model at first, and then from how the job has gone.
class Forecast {
 public:
  /// A task has ended, and its executer measured this much work.
  void note(double work);

  [[nodiscard]] client::Outlook outlook(const client::Record& record,
                                        std::span<const client::Pace> crew) const;
  /// Nothing if it cannot be known: the job is not split, is searching, or has tasks of unknown
  /// length, none of which has ended. `age` is the job's.
  std::optional<wire::Duration> time_left(const client::Record& record,
                                          std::span<const client::Pace> crew, wire::Duration age);

 private:
  struct Mark {
    wire::Duration age{};
    std::int64_t settled = 0;
  };

  double mean_work_ = 0;
  std::int64_t measured_ = 0;
  std::int64_t stage_ = 0;
  /// The recent progress of the present stages.
  std::deque<Mark> marks_;
};

}  // namespace skep::composer
