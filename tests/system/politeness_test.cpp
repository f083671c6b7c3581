// A worker on a machine that its owner is using.

#include <fmt/core.h>

#include "tests/system/test_grid.hpp"
#include "wire/keys.hpp"

namespace skep::test {
namespace {

void set_power(const TestGrid& grid, const std::string& device, bool plugged_in, int percent) {
  const std::string supplies = grid.sysfs(device) + "/class/power_supply/";
  write_file(supplies + "AC/type", "Mains");
  write_file(supplies + "AC/online", plugged_in ? "1" : "0");
  write_file(supplies + "BAT0/type", "Battery");
  write_file(supplies + "BAT0/capacity", std::to_string(percent));
  write_file(supplies + "BAT0/status", plugged_in ? "Charging" : "Discharging");
}

/// Takes six steps, each noted with its device, and saves after each. On the laptop it stops after
/// three.
std::string post_six_steps(TestGrid& grid) {
  write_file(grid / "steps",
             fmt::format(R"(#!/bin/sh
step=$(cat "$SKEP_CHECKPOINT" 2>/dev/null || echo 0)
while [ $step -lt 6 ]; do
  step=$((step + 1))
  echo $step $WHO >> {}
  echo $step > "$SKEP_CHECKPOINT.new" && mv "$SKEP_CHECKPOINT.new" "$SKEP_CHECKPOINT"
  [ $step$WHO != 3laptop ] || {{ touch {}; sleep 600; }}
done
echo finished
)",
                         grid.mark("steps"), grid.mark("halfway")),
             0755);
  std::string job = grid.post({"run", "--send", "steps", "--", "./steps"});
  eventually("the laptop is halfway", [&] { return exists(grid.mark("halfway")); });
  return job;
}

void expect_resumed_on_desk(TestGrid& grid, const std::string& job) {
  grid.start_worker("desk", {"--allow-commands"}, {"WHO=desk"});
  CHECK(grid.skep({"result", job}).out == "finished\n");
  CHECK(read_file(grid.mark("steps")) == "1 laptop\n2 laptop\n3 laptop\n4 desk\n5 desk\n6 desk\n");
}

TEST_CASE(
    "a laptop that runs low becomes a client, its task resumes elsewhere, and it returns when "
    "plugged in") {
  TestGrid grid({"--slots", "0"});
  set_power(grid, "laptop", true, 80);
  grid.start_worker("laptop", {"--allow-commands", "--on-battery"}, {"WHO=laptop"});
  const std::string job = post_six_steps(grid);
  set_power(grid, "laptop", false, 9);
  eventually("it is a client", [&] { return grid.listed("laptop").roles == Words{"client"}; });
  eventually("it says why", [&] {
    return grid.listed("laptop").paused.value_or("").starts_with("its battery is low (9%)");
  });
  CHECK(grid.skep({"devices"}).out.find("9% unplugged") != std::string::npos);
  expect_resumed_on_desk(grid, job);

  set_power(grid, "laptop", true, 9);
  CHECK(grid.skep({"factor", "91", "--on", "laptop"}).out == "91: 7 13\n");
}

TEST_CASE("a task resumes from its checkpoint after its worker is stopped or killed") {
  for (const int signal : {SIGTERM, SIGKILL}) {
    TestGrid grid({"--slots", "0"});
    Process& laptop = grid.start_worker("laptop", {"--allow-commands"}, {"WHO=laptop"});
    const std::string job = post_six_steps(grid);
    if (signal == SIGKILL) {
      const wire::Value record =
          grid.skep({"tuple", "rd", "--space", "skep.jobs", "job", job, "_"}).json();
      const std::string space =
          "skep.job." + record.as<wire::List>()[2].find("run")->find("uid")->as<std::string>();
      eventually("the third step is saved", [&] {
        return grid.skep({"tuple", "list", "--space", space, "checkpoint", "_", "_"})
                   .out.find(wire::to_base64url("3\n")) != std::string::npos;
      });
    }
    laptop.signal(signal);
    laptop.wait();
    expect_resumed_on_desk(grid, job);
  }
}

TEST_CASE("the owner's pause lasts through a reboot, and tasks run at the lowest priority") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("laptop", {"--allow-commands"}, {"SKEP_KEEP_PRIORITY="});
  CHECK_EXIT(grid.skep_as("laptop", {"pause"}), 0);
  grid.kill("laptop");
  grid.restart("laptop");
  const std::string job = grid.post({"run", "--", "nice"});
  CHECK(grid.status(job).waiting_for.value_or("").find("paused by its owner") != std::string::npos);
  CHECK(grid.skep_as("laptop", {"doctor"}).out.find("skep resume") != std::string::npos);
  CHECK(grid.status(job).state == "queued");
  CHECK_EXIT(grid.skep_as("laptop", {"resume"}), 0);
  CHECK(grid.skep({"result", job}).out == "19\n");
}

TEST_CASE("--cpu stops and continues a task and all that it starts") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("laptop", {"--allow-commands", "--cpu", "20"});
  const std::string job = grid.post({"run", "--shell", "--",
                                     fmt::format("sleep 600 & echo $! > {}; {}", grid.mark("child"),
                                                 until_exists(grid.mark("go")))});
  eventually("the task starts", [&] { return count_lines(grid.mark("child")) == 1; });
  const std::string status =
      fmt::format("/proc/{}/status", std::stoi(read_file(grid.mark("child"))));
  for (const char* state : {"(stopped)", "(sleeping)", "(stopped)"}) {
    eventually(state, [&] { return read_file(status).find(state) != std::string::npos; });
  }
  write_file(grid.mark("go"), "");
  CHECK_EXIT(grid.skep({"wait", job}), 0);
}

TEST_CASE("--explain shows the user's own weights, and bad ones cost no invitation") {
  TestGrid grid({"--slots", "0"});
  const std::string code = grid.invite();
  const Ended bad = grid.skep_as("pi", {"work", code, "--weights", "executer:speed=0.5"});
  CHECK_EXIT(bad, 2);
  CHECK(bad.said("must sum to 1"));
  set_power(grid, "pi", true, 50);
  const auto pi = grid.start_as(
      "pi", {"work", code, "--name", "pi", "--weights", "executer:mains=0.625,immobility=0.375"});
  pi->await_output("working as");
  CHECK(grid.listed("pi").score == 0.625);
  CHECK(grid.skep({"devices", "--explain"}).out.find("0.625") != std::string::npos);
}

}  // namespace
}  // namespace skep::test
