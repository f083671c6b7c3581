// The cost model, the planner and the allocator.

#include "jobs/planner.hpp"

#include <doctest/doctest.h>

#include "worker/deadlines.hpp"
#include "worker/history.hpp"

namespace skep::jobs {
namespace {

using namespace std::chrono_literals;
using Quotas = std::vector<std::int64_t>;

client::Capacity desk_and_laptop(double bandwidth) {
  return {.slots = 5, .devices = 2, .crew = {{"desk", 1, 1}, {"laptop", 4, 1, bandwidth, 0.005}}};
}

TEST_CASE("a data-heavy job is one task on the best device over Wi-Fi, and is split over a cable") {
  const Workload heavy{.whole = {1.5, 1 << 20, 40 << 20}};
  const Split slow = plan_split(heavy, desk_and_laptop(5e6));
  CHECK(slow.tasks == 1);
  CHECK(slow.reason == "since a split would not be faster, and it is best done on desk");
  const Split fast = plan_split(heavy, desk_and_laptop(1e9));
  CHECK(fast.tasks >= 5);
  CHECK(fast.reason.starts_with("to share among 5 slots: about "));
}

TEST_CASE("a split has the tasks that are asked for, and none so long as to hold up other jobs") {
  CHECK(plan_split({{0.001}}, {.min_tasks = 8}).tasks == 8);
  CHECK(plan_split({.whole = {0.001}, .most_tasks = 3}, {.min_tasks = 8}).tasks == 3);
  CHECK(plan_split({{100}}, {}).tasks == 50);
}

TEST_CASE("equal tasks end when the last would, each going where it ends soonest") {
  const std::vector<client::Pace> crew{{.speed = 3}, {.speed = 1}, {.speed = 100, .wait = 60}};
  CHECK(finish_seconds(2, {3}, crew) == doctest::Approx(2).epsilon(0.01));
  CHECK(finish_seconds(8, {3}, crew) == doctest::Approx(6).epsilon(0.01));
}

TEST_CASE("costs start from the calibration, follow what is measured, and drift back") {
  worker::History history({.speeds = {{"fft", 2}}, .speed = 1.5, .bandwidth = 100e6}, 1);
  wire::Instant now;
  for (int task = 0; task < 40; ++task) {
    history.computed("fft", 0.5, 1, now += 1s);
    history.fetched(10'000'000, 2);
  }
  CHECK(history.at(now).speed_at("fft") == doctest::Approx(0.5).epsilon(0.08));
  CHECK(history.at(now).speed_at("run") == 1.5);
  CHECK(history.at(now).bandwidth == doctest::Approx(5e6));
  CHECK(history.at(now).wait > 0.5);
  CHECK(history.at(now + 1h).speed_at("fft") == doctest::Approx(2));
  CHECK(history.known().wait < 0.001);
}

TEST_CASE("each job gets the fewest slots that meet its due time") {
  const std::vector<worker::DueJob> jobs{{1, 30, 11, 99}, {0, 10, 100, 99}, {0, 10, 4, 99}};
  CHECK(worker::allocate_slots(jobs, 10) == Quotas{3, 1, 3});
}

TEST_CASE("short of slots, the job whose lateness grows least gives one up, but never its last") {
  const std::vector<worker::DueJob> jobs{{0, 120, 30, 99}, {0, 12, 3, 99}, {0, 1, -5, 1}};
  CHECK(worker::allocate_slots(jobs, 7) == Quotas{4, 2, 1});
  CHECK(worker::allocate_slots(jobs, 5) == Quotas{3, 1, 1});
  CHECK(worker::allocate_slots(jobs, 2) == Quotas{1, 1, 1});
}

}  // namespace
}  // namespace skep::jobs
