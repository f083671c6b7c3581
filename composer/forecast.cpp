#include "composer/forecast.hpp"

#include "composer/ledger.hpp"
#include "jobs/planner.hpp"

namespace skep::composer {
namespace {

/// The mean work is that of about this many tasks.
constexpr std::int64_t kTasksRemembered = 256;
/// The job's own rate is taken over this long, or over this many rounds if that is longer.
constexpr wire::Duration kRateSpan = std::chrono::seconds(20);
constexpr std::size_t kLeastMarks = 32;

}  // namespace

void Forecast::note(double work) {
  if (!(work > 0 && work < 1e9)) return;
  measured_ = std::min(measured_ + 1, kTasksRemembered);
  mean_work_ += (work - mean_work_) / static_cast<double>(measured_);
}

client::Outlook Forecast::outlook(const client::Record& record,
                                  std::span<const client::Pace> crew) const {
  client::Outlook outlook{.work_later = record.work_later, .searching = record.searching};
  double work = 0;
  for (const client::StageProgress& each : record.stages) {
    if (!each.stage.tasks || !is_open(each)) continue;
    const std::int64_t left = *each.stage.tasks - each.finished();
    if (left > outlook.tasks) outlook.cost = each.stage.cost;
    outlook.tasks += left;
    work +=
        static_cast<double>(left) * (each.stage.cost.work > 0 ? each.stage.cost.work : mean_work_);
  }
  outlook.cost.work = outlook.tasks > 0 ? work / static_cast<double>(outlook.tasks) : mean_work_;
  return jobs::outlook_for(std::move(outlook), crew);
}

std::optional<wire::Duration> Forecast::time_left(const client::Record& record,
                                                  std::span<const client::Pace> crew,
                                                  wire::Duration age) {
  const client::Outlook now = outlook(record, crew);
  if (record.conducting == client::Conducting::supersteps) return std::nullopt;
  if (record.next_stage == 1 || now.searching || now.cost.work <= 0 || crew.empty())
    return std::nullopt;
  if (std::exchange(stage_, record.next_stage) != record.next_stage) marks_.clear();
  marks_.push_back({age, record.tasks.done + record.tasks.failed});
  while (marks_.size() > kLeastMarks && age - marks_.front().age > kRateSpan) marks_.pop_front();

  // The model has the grid to itself, and the job may not. The more it has done, the more its own
  // rate counts.
  std::int64_t width = 1;
  for (const client::StageProgress& each : record.stages) width = std::max(width, each.stage.width);
  const auto done = static_cast<double>(marks_.back().settled - marks_.front().settled) /
                    static_cast<double>(width);
  const auto doubt = static_cast<double>(2 * now.slots);
  const double slowdown =
      (wire::to_seconds(age - marks_.front().age) * now.rate + doubt) / (done + doubt);
  return wire::to_duration(jobs::seconds_left(now) * slowdown);
}

}  // namespace skep::composer
