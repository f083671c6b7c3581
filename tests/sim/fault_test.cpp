// Jobs on a grid whose devices and links fail.
#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

#include "tests/sim/toy_grid.hpp"

namespace skep::test {
namespace {

using Passage = wire::MemoryNetwork::Passage;
using Delays = std::vector<wire::Duration>;

const Toy kOneTask{.tasks = 1};

bool mentions(const Passage& passage, std::string_view word) {
  return passage.frame.find(word) != std::string_view::npos;
}

TEST_CASE_FIXTURE(ToyGrid, "tasks on live workers are not rerun when the server restarts") {
  time = [](const Start& start) { return start.first_task() ? 200s : 5s; };
  start_worker("a");
  start_worker("b");
  const client::Job job = post();
  await([&] { return starts.size() == 2; });
  grid.crash_server();
  pass(2min);
  grid.start_server();
  expect_answer(job);
  CHECK(starts.size() == 8);
}

TEST_CASE_FIXTURE(ToyGrid, "a posting whose reply is lost makes one job") {
  bool posted = false;
  int lost = 0;
  grid.set_weather([&](const Passage& passage) {
    if (passage.device != sim::MemoryGrid::key_of("client")) return Delays{0s};
    posted = posted || mentions(passage, "fingerprint");
    return posted && mentions(passage, "applied") && ++lost <= 2 ? Delays() : Delays{0s};
  });
  const client::Job job = post();
  grid.set_weather({});
  CHECK(lost == 3);
  CHECK(client.jobs().size() == 1);
  start_worker("a");
  expect_answer(job);
}

TEST_CASE("a lost worker's task is offered again within 15 seconds") {
  for (const std::string_view how : {"stopped", "crashed", "cut off"}) {
    CAPTURE(how);
    ToyGrid toys;
    toys.time = [](const Start& start) { return start.device == "a" ? 1h : 1s; };
    toys.start_worker("a");
    const client::Job job = toys.post(kOneTask);
    toys.pass(21s);
    toys.start_worker("b");
    const wire::Instant lost = toys.now();
    if (how == "stopped") toys.grid.stop_device("a");
    if (how == "crashed") toys.grid.crash_device("a");
    if (how == "cut off") toys.grid.cut("a", true);
    toys.expect_answer(job, kOneTask);
    REQUIRE(toys.first_task().size() == 2);
    CHECK(toys.first_task().back().at - lost < (how == "stopped" ? 1s : 15s));
  }
}

TEST_CASE_FIXTURE(ToyGrid, "a task whose device is lost ten times still succeeds") {
  time = [](const Start&) { return 5s; };
  start_worker("a");
  const client::Job job = post(kOneTask);
  for (std::size_t losses = 1; losses <= 10; ++losses) {
    await([&] { return starts.size() == losses; });
    pass(1s);
    grid.crash_device("a");
    pass(20s);
    start_worker("a");
  }
  expect_answer(job, kOneTask);
  CHECK(first_task().size() >= 11);
}

TEST_CASE_FIXTURE(ToyGrid, "a task under which devices keep dying runs alone, then is parked") {
  time = [](const Start& start) { return start.first_task() ? 1h : 1s; };
  start_worker("a", 2);
  const client::Job job = post(kOneTask);
  for (std::size_t deaths = 1; deaths <= 15; ++deaths) {
    await([&] { return starts.size() == deaths; });
    pass(4s);
    for (const client::Device& device : client.devices()) {
      if (device.name == "a") CHECK(device.busy == (deaths > 3 ? 2 : 1));
    }
    grid.crash_device("a");
    start_worker("a", 2);
  }
  CHECK(job.wait().reason.find("parked") != std::string::npos);
  time = [](const Start&) { return 1s; };
  job.retry();
  expect_answer(job, kOneTask);
}

TEST_CASE("one result counts, whether it comes before, at or after its lease's end, and twice") {
  for (wire::Duration late = 6s; late <= 18s; late += 500ms) {
    CAPTURE(late.count());
    ToyGrid toys;
    toys.start_worker("a");
    const client::Job job = toys.post(kOneTask);
    toys.await([&] { return !toys.starts.empty(); });
    toys.grid.set_weather([&](const Passage& passage) {
      const bool from_a = passage.to_server && passage.device == sim::MemoryGrid::key_of("a");
      if (from_a && mentions(passage, "renew")) return Delays();
      return from_a && mentions(passage, "verdict") ? Delays{late, late + 1s} : Delays{0s};
    });
    toys.start_worker("b");
    toys.expect_answer(job, kOneTask);
    toys.pass(40s);
    toys.expect_answer(job, kOneTask);
  }
}

TEST_CASE_FIXTURE(ToyGrid, "another composer takes over from one that crashed") {
  start_worker("a");
  const client::Job job = post();
  pass(2500ms);
  start_composer("second");
  grid.crash_device("composer");
  CHECK(expect_answer(job).composer == "second");
  CHECK(starts.size() == 8);
}

TEST_CASE_FIXTURE(ToyGrid, "a composer that was left behind cannot write what it composed") {
  time = [](const Start& start) { return start.stage == 2 ? 20s : 1s; };
  start_worker("a");
  const client::Job job = post();
  pass(500ms);
  start_composer("second");

  // Its renewals vanish, and its next save is held up until its successor is well on.
  int conflicts = 0;
  grid.set_weather([&](const Passage& passage) {
    if (passage.device != sim::MemoryGrid::key_of("composer")) return Delays{0s};
    conflicts += mentions(passage, "conflict") ? 1 : 0;
    if (mentions(passage, "renew")) return Delays();
    return passage.to_server && mentions(passage, "has_version") ? Delays{30s} : Delays{0s};
  });
  CHECK(expect_answer(job).composer == "second");
  grid.set_weather({});
  CHECK(conflicts > 0);
  CHECK(starts.size() == 8);
}

TEST_CASE_FIXTURE(ToyGrid, "a composer that is cut off while composing is replaced") {
  compose_time = 3s;
  start_worker("a");
  const client::Job job = post();
  pass(2s);
  start_composer("second");
  grid.cut("composer", true);
  pass(14s);
  grid.cut("composer", false);
  CHECK(expect_answer(job).composer == "second");
}

/// Loses, repeats and delays messages, and crashes or cuts off one thing after another.
void run_through_storm(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::uint64_t bound) { return static_cast<int>(random() % bound); };
  ToyGrid toys(seed);
  toys.time = [&](const Start&) { return below(4000) * 1ms; };
  toys.compose_time = below(500) * 1ms;
  const std::vector<std::string> names{"composer", "second", "a", "b", "c"};
  const auto start = [&](std::size_t device) {
    device < 2 ? toys.start_composer(names[device]) : toys.start_worker(names[device], 2);
  };
  for (std::size_t device = 1; device < names.size(); ++device) start(device);

  const int loss = below(15);
  toys.grid.set_weather([&](const Passage&) {
    Delays copies;
    for (int count = below(100) < loss ? 0 : below(20) == 0 ? 2 : 1; count > 0; --count) {
      copies.push_back(below(below(25) == 0 ? 12'000 : 30) * 1ms);
    }
    return copies;
  });
  const Toy toy{.tasks = 6, .window = 1 + below(6)};
  const client::Job job = toys.post(toy);

  for (int blow = 0; blow < 10; ++blow) {
    toys.pass(below(5000) * 1ms);
    const auto device = static_cast<std::size_t>(below(names.size()));
    const wire::Duration outage = below(below(3) == 0 ? 15'000 : 500) * 1ms;
    if (const int how = below(4); how == 0) {
      toys.grid.crash_server();
      toys.pass(outage);
      toys.grid.start_server();
    } else if (how == 1) {
      toys.grid.cut(names[device], true);
      toys.pass(outage);
      toys.grid.cut(names[device], false);
    } else {
      how == 2 ? toys.grid.crash_device(names[device]) : toys.grid.stop_device(names[device]);
      toys.pass(outage);
      start(device);
    }
  }
  toys.grid.set_weather({});
  toys.expect_answer(job, toy);

  toys.pass(40s);
  CHECK(toys.client.space(client::kPatchesSpace).count({}) == 0);
  for (const client::Device& device : toys.client.devices()) CHECK(device.busy == 0);
}

TEST_CASE("after seeded faults the grid heals, and counts each task once") {
  // SKEP_SEEDS=5000 runs more.
  const char* wanted = std::getenv("SKEP_SEEDS");
  const std::uint64_t seeds = wanted != nullptr ? std::stoull(wanted) : 36;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    CAPTURE(seed);
    CHECK_NOTHROW(run_through_storm(seed));
  }
}

}  // namespace
}  // namespace skep::test
