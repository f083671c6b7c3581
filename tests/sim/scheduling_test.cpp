// The forager, in a whole grid on a simulated clock.

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>

#include "tests/sim/toy_grid.hpp"

namespace skep::test {
namespace {

double seconds_taken(ToyGrid& toys, const Toy& toy, const client::Terms& terms = {}) {
  toys.pass(1s);
  return wire::to_seconds(toys.expect_answer(toys.post(toy, terms), toy).took.value());
}

void delay_links(ToyGrid& toys, wire::Duration one_way) {
  toys.grid.set_weather([one_way](const wire::MemoryNetwork::Passage& passage) {
    return std::vector{passage.device == sim::MemoryGrid::key_of("composer") ? wire::Duration()
                                                                             : one_way};
  });
}

TEST_CASE("short tasks do not wait behind a long one") {
  for (const double stated : {0.0, 1.0}) {
    for (const std::int64_t longest : {0, 1, 4, 8}) {
      ToyGrid toys;
      delay_links(toys, 25ms);
      toys.time = [&](const Start& start) {
        return start.stage == 1 && start.index == longest ? 100s : 1s;
      };
      toys.start_worker("a");
      toys.start_worker("b");
      const client::Job job = toys.post({.tasks = 11, .bytes = 1, .work = stated});
      toys.pass(13s);
      CHECK(job.status().tasks.done == 10);
    }
  }
}

TEST_CASE("a worker 20 times slower makes a job at most 10% longer") {
  for (const std::int64_t tasks : {1, 5, 18, 22, 50}) {
    for (const bool stated : {true, false}) {
      CAPTURE(tasks);
      CAPTURE(stated);
      const Toy toy{.tasks = tasks, .work = stated ? 1.0 : 0.0};
      ToyGrid alone;
      alone.start_worker("fast");
      ToyGrid both;
      both.start_worker("slow", 1, 0.05);
      both.start_worker("fast");
      CHECK(seconds_taken(both, toy, {.spares = stated}) <= 1.1 * seconds_taken(alone, toy));
    }
  }
}

TEST_CASE_FIXTURE(ToyGrid, "a slow worker does the last tasks if the fast one is busy elsewhere") {
  time = [](const Start& start) { return start.of == 1 ? 1h : 1s; };
  start_worker("fast");
  post({.tasks = 1});
  pass(1s);
  start_worker("slow", 1, 0.1);
  CHECK(seconds_taken(*this, {.tasks = 2, .work = 1}) < 100);
}

TEST_CASE_FIXTURE(ToyGrid, "a task that really is 50 times longer finishes where it began") {
  time = [](const Start& start) { return start.stage == 1 && start.index == 90 ? 50s : 1s; };
  for (const char* name : {"a", "b", "c"}) start_worker(name);
  seconds_taken(*this, {.tasks = 100, .bytes = 1, .work = 1});
  CHECK(starts.size() == 200);
}

TEST_CASE("one idle, faster worker copies a straggler, if the job allows spares") {
  for (const bool spares : {true, false}) {
    ToyGrid toys;
    toys.start_worker("slow", 1, 0.01);
    const Toy toy{.tasks = 1, .work = 1};
    const client::Job job = toys.post(toy, {.spares = spares});
    toys.pass(1s);
    toys.start_worker("fast");
    toys.start_worker("swift");
    const wire::Duration took = toys.expect_answer(job, toy).took.value();
    CHECK(toys.first_task().size() == (spares ? 2 : 1));
    CHECK((took < 20s) == spares);
  }
}

TEST_CASE_FIXTURE(ToyGrid, "a straggler is not stopped for its spare copy, which may be lost") {
  start_worker("slow", 1, 0.02);
  const client::Job job = post({.tasks = 1, .work = 1});
  pass(1s);
  start_worker("fast");
  await([&] { return first_task().size() == 2; });
  grid.crash_device("fast");
  expect_answer(job, {.tasks = 1});
  CHECK(first_task().size() == 2);
}

TEST_CASE_FIXTURE(ToyGrid, "a small job does not wait behind a big one, unless that has priority") {
  start_worker("a", 2);
  const client::Job big = post({.tasks = 500, .bytes = 1, .work = 1});
  pass(10s);
  CHECK(seconds_taken(*this, {.tasks = 2, .work = 1}) < 6);
  big.cancel();

  const client::Job urgent = post({.tasks = 50, .bytes = 1, .work = 1}, {.priority = 1});
  CHECK(seconds_taken(*this, {.tasks = 2, .work = 1}) > 45);
}

TEST_CASE_FIXTURE(ToyGrid, "a steady stream of small jobs does not starve a large one") {
  start_worker("a");
  std::deque<client::Job> small;
  const auto post_small = [&] { small.push_back(post({.tasks = 2, .bytes = 1, .work = 1})); };
  for (int job = 0; job < 3; ++job) post_small();
  const client::Job large = post({.tasks = 60, .bytes = 1, .work = 1});
  const wire::Instant posted = now();
  // A new one comes as each ends, so there are always small ones waiting.
  while (large.status().state != client::JobState::done && now() - posted < 1h) {
    pass(1s);
    for (auto ended = std::erase_if(
             small,
             [](const client::Job& job) { return job.status().state == client::JobState::done; });
         ended > 0; --ended)
      post_small();
  }
  CHECK(now() - posted < 25min);
}

TEST_CASE("a deadline wins a job the slots that it needs against smaller ones") {
  for (const bool due : {true, false}) {
    ToyGrid toys;
    for (const char* name : {"a", "b", "c", "d"}) toys.start_worker(name);
    for (int job = 0; job < 12; ++job) toys.post({.tasks = 20, .bytes = 1, .work = 1});
    const client::Job job = toys.post({.tasks = 60, .bytes = 1, .work = 1},
                                      {.deadline = due ? client::Timeout(50s) : client::kForever});
    toys.pass(50s);
    CHECK((job.status().state == client::JobState::done) == due);
  }
}

TEST_CASE_FIXTURE(ToyGrid,
                  "with prefetch and loads, a distant worker is kept busy with short tasks") {
  delay_links(*this, 50ms);
  time = [](const Start&) { return 20ms; };
  start_worker("far");
  CHECK(seconds_taken(*this, {.tasks = 500, .bytes = 1}) < 20 * 1.15);
}

TEST_CASE_FIXTURE(ToyGrid,
                  "the time left comes from the cost model, and then from the job's own pace") {
  time = [](const Start&) { return 2s; };
  start_worker("a", 2);
  pass(1s);
  const client::Job job = post({.tasks = 100, .bytes = 1, .work = 1}, {.deadline = 40s});
  pass(1s);
  CHECK(wire::to_seconds(job.status().time_left.value()) == doctest::Approx(100).epsilon(0.1));
  CHECK(job.status().lateness() > 5s);
  pass(39s);
  CHECK(wire::to_seconds(job.status().time_left.value()) == doctest::Approx(160).epsilon(0.15));
}

TEST_CASE("when results pile up an executer turns composer, and turns back afterwards") {
  const auto run = [](bool capable) {
    ToyGrid toys;
    toys.compose_time = 2s;
    toys.time = [](const Start&) { return 100ms; };
    node::Device::Profile profile = toys.grid.profile({});
    profile.rules = {.pinned = {{"executer", true}, {"space", false}}, .yields = false};
    roles::set_weights(profile.rules->weights, capable ? "composer:mains=1" : "composer:storage=1");
    toys.start_worker("a", 4);
    for (const char* name : {"b", "c"}) toys.start_worker(name, profile);
    const Toy toy{.tasks = 24, .bytes = 1, .window = 4};
    std::vector<client::Job> jobs;
    jobs.reserve(8);
    for (int job = 0; job < 8; ++job) jobs.push_back(toys.post(toy));
    std::set<std::string> composers;
    for (const client::Job& job : jobs) composers.insert(toys.expect_answer(job, toy).composer);
    const wire::Duration took = toys.now().time_since_epoch();
    CHECK(composers.size() == (capable ? 3 : 1));
    const client::Job after = toys.post({}, {.needs = {.on = {"b"}}});
    CHECK(toys.expect_answer(after).composer == "composer");
    return took;
  };
  CHECK(run(true) < 0.7 * run(false));
}

}  // namespace
}  // namespace skep::test
