// A job's life on a grid whose devices and links stay sound.
#include <doctest/doctest.h>

#include "tests/sim/toy_grid.hpp"

namespace skep::test {
namespace {

using client::JobState;

std::function<Fault(const Start&)> on_first_task(Fault fault) {
  return [fault](const Start& start) { return start.first_task() ? fault : Fault::none; };
}

TEST_CASE_FIXTURE(ToyGrid, "a whole job runs in one thread, and each task starts once") {
  start_worker("a");
  start_worker("b");
  CHECK(expect_answer(post()).devices.size() == 2);
  CHECK(starts.size() == 8);
}

TEST_CASE_FIXTURE(ToyGrid, "a job waits for an executer, and says so") {
  const client::Job job = post();
  pass(1min);
  CHECK(job.status().waiting_for.value_or("").find("no executer") != std::string::npos);
  start_worker("a");
  expect_answer(job);
}

TEST_CASE_FIXTURE(ToyGrid, "a job with more tasks than its window never has more running") {
  start_worker("a", 16);
  const Toy toy{.tasks = 30, .bytes = 4, .window = 3};
  expect_answer(post(toy), toy);
  REQUIRE(starts.size() == 60);
  for (std::size_t i = 3; i < starts.size(); ++i) CHECK(starts[i].at - starts[i - 3].at >= 1s);
}

TEST_CASE_FIXTURE(ToyGrid, "a stream of tiny tasks costs far fewer commits than it has tasks") {
  time = [](const Start&) { return 1ms; };
  start_worker("a");
  const auto commits = std::make_shared<int>(0);
  grid.store().committed = [commits](const space::Delta&) { ++*commits; };
  const Toy toy{.tasks = 1000, .bytes = 4, .window = 512, .work = 0.001};
  expect_answer(post(toy), toy);
  CHECK(*commits < std::ssize(starts) / 3);
}

TEST_CASE_FIXTURE(ToyGrid, "results that wait for company are not held up by a long task") {
  time = [](const Start& start) -> wire::Duration { return start.index == 103 ? 1h : 1ms; };
  start_worker("a");
  const client::Job job = post({.tasks = 1000, .bytes = 4, .window = 512, .work = 0.001});
  await([&] { return starts.size() == 104; });
  pass(200ms);
  CHECK(job.status().tasks.done == 103);
}

TEST_CASE_FIXTURE(ToyGrid, "a task that lasts ten leases starts once while others idle") {
  time = [](const Start& start) { return start.first_task() ? 100s : 1s; };
  for (const char* name : {"a", "b", "c"}) start_worker(name);
  expect_answer(post());
  CHECK(starts.size() == 8);
}

TEST_CASE_FIXTURE(ToyGrid, "a task that crashes by itself stops after three tries and says why") {
  fault = on_first_task(Fault::crash);
  start_worker("a");
  const client::Job job = post();
  const client::JobStatus status = job.wait();
  CHECK(status.state == JobState::failed);
  CHECK(status.reason.find("the toy broke") != std::string::npos);
  pass(1min);
  CHECK(first_task().size() == 3);

  fault = on_first_task(Fault::none);
  CHECK(job.retry());
  CHECK(expect_answer(job).round == 1);
}

TEST_CASE_FIXTURE(ToyGrid, "a wrong result is rejected, and its task runs on another device") {
  fault = [this](const Start& start) {
    return start.first_task() && first_task().size() == 1 ? Fault::wrong : Fault::none;
  };
  start_worker("a");
  start_worker("b");
  expect_answer(post());
  REQUIRE(first_task().size() == 2);
  CHECK(first_task()[0].device != first_task()[1].device);
}

TEST_CASE_FIXTURE(ToyGrid, "a result that is always wrong fails the job with the check's words") {
  fault = on_first_task(Fault::wrong);
  start_worker("a");
  CHECK(post().wait().reason.find("the bytes were not raised") != std::string::npos);
}

TEST_CASE_FIXTURE(ToyGrid, "devices that are unable are excluded, and cost a task no strike") {
  fault = [](const Start& start) { return start.device == "able" ? Fault::none : Fault::unable; };
  for (const char* name : {"a", "b", "c", "d"}) start_worker(name);
  start_worker("able");
  grid.loop().run_for(1s);
  time = [](const Start& start) { return start.device == "able" ? 1s : 0s; };
  const client::JobStatus status = expect_answer(post());
  REQUIRE(status.excluded.size() == 4);
  CHECK(status.excluded.front().reason == "it has no toy");
  CHECK(starts.size() == 8 + 4);
}

TEST_CASE_FIXTURE(ToyGrid, "a job fails promptly if every device is unable") {
  fault = [](const Start&) { return Fault::unable; };
  start_worker("a");
  start_worker("b");
  const client::JobStatus status = post().wait();
  CHECK(status.state == JobState::failed);
  CHECK(status.reason.find("b: it has no toy") != std::string::npos);
  CHECK(status.took.value() < 5s);
}

TEST_CASE_FIXTURE(ToyGrid, "a failed result is not retried, and a retry runs only what failed") {
  fault = on_first_task(Fault::fail);
  start_worker("a");
  const Toy toy{.tolerant = true};
  const client::Job job = post(toy);
  CHECK(job.wait().reason == "1 of 4 tasks failed");
  CHECK(starts.size() == 4);

  fault = on_first_task(Fault::none);
  job.retry();
  expect_answer(job, toy);
  CHECK(starts.size() == 9);
}

TEST_CASE_FIXTURE(ToyGrid, "a retry that finds no stage to run again still ends") {
  fault = on_first_task(Fault::fail);
  start_worker("a");
  const client::Job job = post({.tolerant = true, .gives_up = true});
  REQUIRE(job.wait().state == JobState::failed);
  job.retry();
  pass(1min);
  CHECK(job.status().state == JobState::failed);
  CHECK(job.status().reason.find("nothing") != std::string::npos);
}

TEST_CASE_FIXTURE(ToyGrid, "a cancel frees the slot, and a retry keeps what was done") {
  time = [](const Start& start) { return start.index == 2 ? 1h : 1s; };
  start_worker("a");
  const client::Job job = post();
  await([&] { return starts.size() == 3; });
  pass(1s);
  CHECK(job.cancel());
  CHECK_FALSE(job.cancel());

  time = [](const Start&) { return 1s; };
  CHECK(expect_answer(post()).took.value() < 1min);
  CHECK(job.status().state == JobState::cancelled);

  starts.clear();
  CHECK(job.retry());
  expect_answer(job);
  CHECK(starts.size() == 6);
  CHECK_FALSE(job.retry());
}

TEST_CASE_FIXTURE(ToyGrid, "a job that runs out of time is cancelled with nobody watching") {
  time = [](const Start&) { return 1h; };
  start_worker("a");
  const client::Job job = post({}, {.timeout = 25s});
  pass(24s);
  CHECK(job.status().state == JobState::running);
  pass(2s);
  CHECK(job.status().state == JobState::cancelled);
  CHECK(job.status().reason.find("out of time") != std::string::npos);
}

TEST_CASE_FIXTURE(ToyGrid, "posting under the same id gives the same job, or is refused") {
  post({}, {}, "mine");
  CHECK(post({}, {}, "mine").id() == "mine");
  CHECK_THROWS_AS(post({.tasks = 5}, {}, "mine"), wire::BadInput);
  CHECK(client.jobs().size() == 1);
}

TEST_CASE_FIXTURE(ToyGrid, "a removed job leaves no blobs and no rows behind") {
  start_worker("a");
  const client::Job first = post();
  expect_answer(first);
  first.remove();
  pass(1s);
  CHECK(grid.blobs().list().empty());
  const std::size_t rows = grid.store().size();

  const client::Job job = post();
  pass(2500ms);
  CHECK(grid.blobs().list().size() == 3);
  job.remove();
  pass(5s);
  CHECK(grid.blobs().list().empty());
  CHECK(grid.store().size() == rows);
  CHECK_THROWS_AS(static_cast<void>(job.status()), wire::Error);
}

TEST_CASE_FIXTURE(ToyGrid, "a full disk spends no attempts, and the job ends once there is room") {
  start_worker("a");
  const client::Job job = post();
  pass(1500ms);
  grid.store().room = false;
  pass(3min);
  CHECK(job.status().state == JobState::running);
  CHECK_THROWS_WITH(post({.tasks = 1, .bytes = 1}), doctest::Contains("disk is full"));
  grid.store().room = true;
  expect_answer(job);
  CHECK(starts.size() == 8);
}

TEST_CASE("removing a job frees its blobs on a full disk, whatever its composer was writing") {
  // The disk fills at each step of the job's first seconds in turn.
  for (int steps = 0; steps < 240; steps += 6) {
    CAPTURE(steps);
    ToyGrid toys;
    toys.start_worker("a");
    const client::Job job = toys.post({.window = 2});
    int left = steps;
    toys.await([&] { return left-- <= 0; });
    toys.grid.store().room = false;
    toys.pass(5s);
    job.remove();
    toys.pass(15s);
    CHECK(toys.grid.blobs().list().size() == 0);
  }
}

}  // namespace
}  // namespace skep::test
