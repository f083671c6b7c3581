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

TEST_CASE_FIXTURE(ToyGrid, "no lease lapses while a worker hashes a file for ten leases") {
  start_worker("a");
  grid.clock("a").slow_work_time = 100s;
  const client::Job job = post(kOneTask);
  await([&] { return !starts.empty(); });
  const wire::Instant fetched = now();
  start_worker("idle");
  expect_answer(job, kOneTask);
  CHECK(now() - fetched > 100s);
  CHECK(first_task().size() == 1);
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

}  // namespace
}  // namespace skep::test
