// Devices that sleep, overheat and lie, on a simulated clock.

#include <doctest/doctest.h>

#include <algorithm>

#include "client/reputation.hpp"
#include "tests/sim/toy_grid.hpp"

namespace skep::test {
namespace {

struct FakeProbe final : roles::Probe {
  roles::Reading read() override { return reading; }

  roles::Reading reading{.cores = 4, .memory = 1 << 30, .free_memory = 1 << 30};
};

std::int64_t starts_on(const ToyGrid& toys, const std::string& device) {
  return std::ranges::count(toys.starts, device, &Start::device);
}

client::Device device_named(const ToyGrid& toys, const std::string& name) {
  const std::vector<client::Device> devices = toys.client.devices();
  REQUIRE(std::ranges::count(devices, name, &client::Device::name) == 1);
  return *std::ranges::find(devices, name, &client::Device::name);
}

TEST_CASE("a worker that sleeps past its lease works again within 5 s of waking, with its cache") {
  FakeProbe laptop;
  ToyGrid toys;
  toys.time = [](const Start&) { return 20s; };
  toys.start_worker("laptop", laptop);
  const Toy toy{.tasks = 1};
  const client::Job job = toys.post(toy);
  toys.await([&] { return toys.starts.size() == 1; });

  toys.grid.cut("laptop", true);
  toys.pass(1s);
  const wire::Instant asleep = toys.now();
  toys.start_worker("desk");
  toys.expect_answer(job, toy);
  CHECK(toys.first_task().back().at - asleep < 15s);
  toys.grid.stop_device("desk");
  toys.pass(1h);

  const client::Job again = toys.post(toy);
  int downloads = 0;
  toys.grid.set_weather([&](const wire::MemoryNetwork::Passage& passage) {
    downloads += int{passage.frame.find("blob_read") != std::string_view::npos &&
                     passage.device == sim::MemoryGrid::key_of("laptop")};
    return std::vector<wire::Duration>{1ms};
  });
  laptop.reading.slept = 1h;
  toys.grid.cut("laptop", false);
  toys.await([&] { return starts_on(toys, "laptop") == 2; }, 5s);
  CHECK(downloads == 0);
  toys.expect_answer(again, toy);
}

TEST_CASE(
    "an overheated device finishes its task, takes no more until it has cooled, and does not "
    "flap") {
  FakeProbe pi;
  ToyGrid toys;
  toys.time = [](const Start&) { return 10s; };
  toys.start_worker("pi", pi, {.max_temperature = 80});
  const client::Job job = toys.post();
  toys.await([&] { return toys.starts.size() == 1; });
  for (int swing = 0; swing < 30; ++swing) {
    pi.reading.temperature = swing % 2 == 0 ? 81 : 76;
    toys.pass(2s);
  }
  CHECK(toys.starts.size() == 1);
  CHECK(job.status().tasks.done == 1);
  CHECK(job.status().waiting_for.value_or("").find("too hot") != std::string::npos);
  pi.reading.temperature = 60;
  toys.expect_answer(job);
  CHECK(toys.starts.size() == 8);
}

TEST_CASE_FIXTURE(ToyGrid,
                  "a worker that returns wrong numbers is caught, and stops getting work") {
  fault = [](const Start& start) { return start.device == "liar" ? Fault::wrong : Fault::none; };
  start_worker("liar");
  start_worker("honest");
  const Toy toy{.tasks = 20};
  for (int round = 0; round < 2; ++round) expect_answer(post(toy), toy);
  const std::int64_t lies = starts_on(*this, "liar");
  CHECK(lies >= 2);
  CHECK(lies <= 4);
  CHECK(device_named(*this, "liar").condition.paused.starts_with("it returned wrong results"));
  CHECK(device_named(*this, "honest").condition.trust == 1);

  grid.stop_device("liar");
  start_worker("liar");
  expect_answer(post(toy), toy);
  CHECK(starts_on(*this, "liar") == lies);
}

TEST_CASE_FIXTURE(ToyGrid, "an unreliable device holds fewer tasks, and none of a job's last") {
  time = [](const Start&) { return 20s; };
  start_worker("flaky", 8);
  const Toy toy{.tasks = 8};
  const client::Job first = post(toy);
  pass(1s);
  grid.cut("flaky", true);
  pass(1min);
  grid.cut("flaky", false);
  pass(10s);
  first.cancel();
  CHECK(device_named(*this, "flaky").condition.trust < client::kReliableTrust);

  grid.stop_device("flaky");
  start_worker("flaky", 8);
  start_worker("steady");
  pass(5s);
  starts.clear();
  expect_answer(post({.tasks = 1}), {.tasks = 1});
  CHECK(starts_on(*this, "flaky") == 0);
  starts.clear();
  post({.tasks = 50});
  pass(5s);
  CHECK(starts_on(*this, "flaky") > 0);
  CHECK(starts_on(*this, "flaky") < 8);
}

}  // namespace
}  // namespace skep::test
