#include "cli/progress.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/console.hpp"

namespace skep::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstDraw = 300ms;
constexpr auto kRedraw = 100ms;
/// The rate is taken over this long, or over the last few changes if they are rarer.
constexpr auto kRateSpan = 10s;
constexpr std::size_t kRateReadings = 8;
constexpr std::int64_t kBarWidth = 20;

}  // namespace

ProgressBar::ProgressBar(std::string label, Unit unit, std::int64_t total)
    : label_(std::move(label)), unit_(unit), total_(total), next_draw_(Clock::now() + kFirstDraw) {}

ProgressBar::~ProgressBar() { show_status_line(""); }

void ProgressBar::set(std::int64_t done, std::int64_t total) {
  const std::lock_guard lock(mutex_);
  done_ = done;
  total_ = total;
  draw();
}

void ProgressBar::add(std::int64_t more) {
  const std::lock_guard lock(mutex_);
  done_ += more;
  draw();
}

void ProgressBar::show(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (due()) show_status_line(fmt::format("{}: {}", label_, text));
}

bool ProgressBar::due() {
  if (!stderr_is_terminal() || Clock::now() < next_draw_) return false;
  next_draw_ = Clock::now() + kRedraw;
  return true;
}

void ProgressBar::draw() {
  const auto now = Clock::now();
  if (readings_.empty()) readings_.emplace_back(now, done_);
  if (!due() || total_ <= 0) return;
  if (readings_.back().second != done_) readings_.emplace_back(now, done_);
  while (readings_.size() > kRateReadings && now - readings_.front().first > kRateSpan) {
    readings_.pop_front();
  }

  const std::int64_t done = std::min(done_, total_);
  const auto filled = static_cast<std::size_t>(done * kBarWidth / total_);
  std::string line = fmt::format("{} [{:<{}}] ", label_, std::string(filled, '#'), kBarWidth);
  line += unit_ == Unit::bytes
              ? fmt::format("{} of {}", wire::format_size(done), wire::format_size(total_))
              : fmt::format("{} of {}", done,
                            wire::plural(total_, unit_ == Unit::runs ? "run" : "task"));
  if (const auto [since, then] = readings_.front(); done > then) {
    const double rate =
        static_cast<double>(done - then) / std::chrono::duration<double>(now - since).count();
    const std::chrono::duration<double> left(std::ceil(static_cast<double>(total_ - done) / rate));
    line += unit_ == Unit::bytes
                ? fmt::format(", {}/s", wire::format_size(static_cast<std::int64_t>(rate)))
            : rate < 1 ? fmt::format(", {:.1f}/min", rate * 60)
                       : fmt::format(", {:.1f}/s", rate);
    line += fmt::format(", {} left",
                        wire::format_duration(std::chrono::duration_cast<wire::Duration>(left)));
  }
  show_status_line(line);
}

bool warn_of_lateness(const client::JobStatus& status) {
  if (status.lateness() == wire::Duration::zero()) return false;
  say(fmt::format(
      status.took
          ? fmt::runtime("job {} missed its deadline by {}")
          : fmt::runtime("job {} will miss its deadline by about {}; it goes on regardless"),
      status.id, wire::format_duration(status.lateness())));
  return true;
}

void JobProgress::update(const client::JobStatus& status) {
  warned_ = warned_ || warn_of_lateness(status);
  if (client::is_final(status.state)) return bar_.reset();
  if (!bar_) bar_.emplace(fmt::format("{} {}", status.kind, status.id), ProgressBar::Unit::tasks);
  for (const auto& [name, reason] : status.excluded) {
    if (told_of_.insert(name).second) say(fmt::format("going on without {}: {}", name, reason));
  }
  if (status.waiting_for) {
    if (std::exchange(last_wait_, *status.waiting_for) != *status.waiting_for) {
      say(fmt::format("job {} is waiting for {}", status.id, last_wait_));
    }
    return bar_->show("waiting");
  }
  if (status.searching) {
    return bar_->show(fmt::format("{} so far, in {}", wire::plural(status.tasks.done, "task"),
                                  wire::format_duration(status.age)));
  }
  if (status.tasks.total == 0) return bar_->show(wire::name_of(status.state));
  bar_->set(status.tasks.done + status.tasks.failed, status.tasks.total);
}

}  // namespace skep::cli
