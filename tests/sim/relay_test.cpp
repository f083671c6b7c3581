// Coordinators, in a whole grid on a simulated clock.

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

#include "tests/sim/toy_grid.hpp"

namespace skep::test {
namespace {

/// The root at home, and 50 ms away an office with two servers and two workers.
struct Office : ToyGrid {
  explicit Office(std::uint64_t seed = 1) : ToyGrid(seed) {
    for (const char* name : {"nas", "tower", "a", "b"})
      office.insert(sim::MemoryGrid::key_of(name));
    grid.set_weather([this](const wire::MemoryNetwork::Passage& passage) {
      if (office.contains(passage.device) == office.contains(passage.server))
        return std::vector<wire::Duration>{100us};
      for (auto& [word, count] : crossings)
        count += int{passage.frame.find(word) != std::string_view::npos};
      return lost() ? std::vector<wire::Duration>() : std::vector<wire::Duration>{25ms};
    });
    grid.start_device("root", grid.profile({}));
    for (const char* name : {"nas", "tower"}) grid.start_branch(name, grid.profile({}));
    for (const char* name : {"a", "b"}) start_worker(name);
    pass(10s);
    REQUIRE(cluster().coordinator.has_value());
  }

  client::Cluster cluster() const { return client.topology().clusters.at(1); }

  std::set<wire::PublicKey> office;
  /// Counts the messages over the slow link that have each word.
  std::map<std::string, int> crossings;
  std::function<bool()> lost = [] { return false; };
};

TEST_CASE_FIXTURE(
    Office, "a distant job goes through the coordinator, and a stage's outputs do not come back") {
  crossings = {{"blob_read", 0}};
  const Toy toy{.tasks = 20};
  CHECK(expect_answer(post(toy), toy).devices.size() == 2);
  CHECK(starts.size() == 40);
  CHECK(crossings["blob_read"] == 20);
}

TEST_CASE_FIXTURE(Office, "nothing counts as done until the result-space has it") {
  const client::Job job = post();
  await([&] { return starts.size() == 2; });
  lost = [] { return true; };
  pass(4s);
  CHECK(job.status().tasks.done == 0);
  lost = [] { return false; };
  expect_answer(job);
  CHECK(starts.size() == 8);
}

TEST_CASE("members work again within 15 s of losing their coordinator, and a long task goes on") {
  for (const bool killed : {true, false}) {
    CAPTURE(killed);
    Office toys;
    toys.time = [](const Start& start) { return start.first_task() ? 100s : 1s; };
    const Toy toy{.tasks = 60, .bytes = 1};
    const client::Job job = toys.post(toy);
    toys.pass(5s);
    const client::Cluster before = toys.cluster();
    killed ? toys.grid.crash_device(*before.coordinator) : toys.grid.cut(*before.coordinator, true);
    toys.pass(12s);
    const std::int64_t done = job.status().tasks.done;
    toys.pass(3s);
    CHECK(job.status().tasks.done > done);
    CHECK(toys.cluster().coordinator == before.alternates.at(0));

    if (!killed) toys.grid.cut(*before.coordinator, false);
    toys.pass(90s);
    CHECK(toys.cluster().appointment == before.appointment + 1);
    toys.expect_answer(job, toy);
    CHECK(toys.first_task().size() == 1);
  }
}

TEST_CASE_FIXTURE(Office,
                  "a coordinator renews the tasks that members hold, and gives the others back") {
  time = [](const Start& start) { return start.device == "desk" ? 1s : 100s; };
  const client::Job job = post({.tasks = 2});
  await([&] { return starts.size() == 2; });
  grid.crash_device("b");
  start_worker("desk");
  await([&] { return starts.size() == 3; }, 25s);
  CHECK(starts.back().device == "desk");
  pass(1min);
  CHECK(starts.size() == 3);
  expect_answer(job, {.tasks = 2});
}

TEST_CASE_FIXTURE(Office, "strikes and lacks reach the composer through a coordinator") {
  fault = [](const Start& start) {
    return start.device == "a" && start.first_task() ? Fault::crash : Fault::none;
  };
  expect_answer(post());
  CHECK(first_task().size() <= 2);
  fault = [](const Start& start) { return start.device == "a" ? Fault::unable : Fault::none; };
  CHECK(expect_answer(post()).excluded.at(0).name == "a");
  fault = [](const Start&) { return Fault::crash; };
  CHECK(post().wait().reason.find("failed 3 times") != std::string::npos);
}

TEST_CASE_FIXTURE(Office, "a restart of the root deposes nobody, and reruns nothing") {
  time = [](const Start&) { return 20s; };
  const client::Cluster before = cluster();
  const client::Job job = post();
  await([&] { return starts.size() == 2; });
  grid.crash_device("root");
  grid.crash_server();
  pass(30s);
  grid.start_server();
  grid.start_device("root", grid.profile({}));
  expect_answer(job);
  CHECK(cluster() == before);
  CHECK(starts.size() == 8);
}

TEST_CASE_FIXTURE(
    ToyGrid, "a job that would overfill the grid's memory waits in the ready queue, and says so") {
  for (const char* name : {"a", "b"}) start_worker(name);
  pass(1s);
  const client::Terms hungry{.needs = {.memory = 700 << 20}};
  const Toy toy{.tasks = 20, .bytes = 1};
  const client::Job first = post(toy, hungry);
  pass(2s);
  const client::Job second = post({.tasks = 4}, hungry);
  const client::Job light = post({.tasks = 1});
  expect_answer(light, {.tasks = 1});
  CHECK(second.status().waiting_for.value_or("").starts_with("memory"));
  CHECK(second.status().tasks.done == 0);
  expect_answer(second);
  expect_answer(first, toy);
}

TEST_CASE_FIXTURE(Office, "a coordinator with no room for a job's inputs makes way for another") {
  const client::Cluster before = cluster();
  node::Device::Profile cramped = grid.profile({});
  cramped.cache.most = 1;
  grid.crash_device(*before.coordinator);
  grid.start_branch(*before.coordinator, cramped);
  pass(5s);
  REQUIRE(cluster().coordinator == before.coordinator);
  expect_answer(post());
  pass(5s);
  CHECK(cluster().coordinator == before.alternates.at(0));
}

}  // namespace
}  // namespace skep::test
