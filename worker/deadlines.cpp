#include "worker/deadlines.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

namespace skep::worker {

double DueJob::lateness(std::int64_t slots) const {
  return std::max(fixed + divisible / static_cast<double>(slots) - due, 0.0);
}

std::vector<std::int64_t> allocate_slots(std::span<const DueJob> jobs, std::int64_t slots) {
  std::vector<std::int64_t> quotas;
  std::int64_t total = 0;
  // The cheapest loss is on top.
  std::priority_queue<std::pair<double, std::size_t>> losses;
  const auto offer_one = [&](std::size_t job) {
    if (quotas[job] > 1)
      losses.emplace(jobs[job].lateness(quotas[job]) - jobs[job].lateness(quotas[job] - 1), job);
  };
  for (const DueJob& job : jobs) {
    const auto most =
        static_cast<double>(std::max<std::int64_t>(std::min(job.most_slots, slots), 1));
    const double needed =
        job.due > job.fixed ? std::ceil(job.divisible / (job.due - job.fixed)) : most;
    total += quotas.emplace_back(std::llround(std::clamp(needed, 1.0, most)));
    offer_one(quotas.size() - 1);
  }
  for (; total > slots && !losses.empty(); --total) {
    const std::size_t job = losses.top().second;
    losses.pop();
    --quotas[job];
    offer_one(job);
  }
  return quotas;
}

}  // namespace skep::worker
