// Grids of several servers, on a simulated clock.

#include <doctest/doctest.h>

#include "tests/sim/toy_grid.hpp"

namespace skep::test {
namespace {

/// The root, and a server that holds the results of new jobs.
struct Shelved : ToyGrid {
  Shelved() {
    node::Device::Profile shelf = grid.profile({client::Role::space});
    shelf.hosts_work = false;
    shelf.hosts_results = true;
    grid.start_branch("shelf", shelf);
    start_worker("pi");
    pass(5s);
  }
};

TEST_CASE_FIXTURE(Shelved, "a job whose result-space is away keeps no slot from other jobs") {
  const Toy toy{.tasks = 20};
  const client::Job shelved = post(toy, {.priority = 1});
  await([&] { return starts.size() == 2; });
  grid.cut("shelf", true);
  pass(1min);
  CHECK(starts.size() < 5);
  expect_answer(post());
  grid.cut("shelf", false);
  expect_answer(shelved, toy);
}

TEST_CASE_FIXTURE(Shelved, "no device talks to a revoked server, even if that goes on listening") {
  int messages = 0;
  grid.set_weather([&](const wire::MemoryNetwork::Passage& passage) {
    const wire::PublicKey shelf = sim::MemoryGrid::key_of("shelf");
    messages += int{passage.server == shelf && passage.device != shelf};
    return std::vector<wire::Duration>{100us};
  });
  pass(5s);
  CHECK(messages > 0);
  client.revoke("shelf");
  pass(1s);
  messages = 0;
  pass(20min);
  expect_answer(post());
  CHECK(messages == 0);
}

TEST_CASE_FIXTURE(Shelved, "a job that is under way on a revoked server goes on at the root") {
  const Toy toy{.tasks = 20};
  const client::Job job = post(toy, {}, "shelved");
  await([&] { return starts.size() == 25; });
  CHECK(client.revoke("shelf").moved == std::vector<std::string>{"shelved"});
  grid.crash_device("shelf");
  expect_answer(job, toy);
  CHECK(starts.size() <= 43);
}

TEST_CASE_FIXTURE(Shelved, "the jobs of a dead server go with it, but only by force") {
  post({.tasks = 20}, {}, "shelved");
  pass(3s);
  grid.crash_device("shelf");
  CHECK_THROWS_WITH(client.revoke("shelf"), doctest::Contains("(shelved)"));
  CHECK(client.revoke("shelf", {.force = true}).lost == std::vector<std::string>{"shelved"});
  CHECK(client.jobs().empty());
  CHECK(client.space(client::kPatchesSpace).count({}) == 0);
  expect_answer(post({}, {}, "shelved"));
}

TEST_CASE_FIXTURE(ToyGrid, "a job goes on once the dead server that held its tasks is revoked") {
  node::Device::Profile bench = grid.profile({client::Role::space});
  bench.hosts_work = true;
  grid.start_branch("bench", bench);
  start_worker("pi");
  pass(5s);
  const Toy toy{.tasks = 20};
  const client::Job job = post(toy);
  pass(5s);
  grid.crash_device("bench");
  pass(1min);
  CHECK(job.status().waiting_for.value_or("").starts_with("the server that holds its tasks"));
  client.revoke("bench");
  expect_answer(job, toy);
}

TEST_CASE_FIXTURE(ToyGrid, "hundreds of jobs that wait for an absent device hold up no other") {
  start_worker("pi");
  const Toy tiny{.tasks = 1, .bytes = 1};
  std::vector<client::Job> waiting;
  waiting.reserve(300);
  for (int job = 0; job < 300; ++job) waiting.push_back(post(tiny, {.needs = {.on = {"laptop"}}}));
  expect_answer(post());
  start_worker("laptop", 16);
  for (const client::Job& job : waiting) expect_answer(job, tiny);
}

}  // namespace
}  // namespace skep::test
