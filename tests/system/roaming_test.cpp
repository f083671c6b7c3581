// Devices whose addresses, dates and homes change under them.

#include <fmt/core.h>

#include <filesystem>

#include "tests/support/skip.hpp"
#include "tests/system/stalling_relay.hpp"
#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

/// Posts one task that notes each start, and runs until the mark "go" is there.
std::string post_held_task(TestGrid& grid) {
  std::string job = grid.post({"run", "--shell", "--",
                               fmt::format("echo >> {}; {}; echo through", grid.mark("starts"),
                                           until_exists(grid.mark("go")))});
  eventually("the task starts", [&] { return exists(grid.mark("starts")); });
  return job;
}

void expect_one_run(TestGrid& grid, const std::string& job) {
  write_file(grid.mark("go"), "");
  CHECK(grid.skep({"result", job}).out == "through\n");
  CHECK(count_lines(grid.mark("starts")) == 1);
}

TEST_CASE("a busy worker whose link stalls returns from a new address, and keeps its task") {
  TestGrid grid({"--slots", "0"});
  StallingRelay relay(grid.address());
  grid.skep_as("laptop", {"join", grid.skep({"invite", "--address", relay.address()}).line(),
                          "--name", "laptop"});
  const Process& laptop = grid.start_worker("laptop", {"--allow-commands", "--lease", "30s"});
  const std::string job = post_held_task(grid);
  grid.start_worker("spare", {"--allow-commands"});
  relay.stall();
  eventually("it is back",
             [&] { return laptop.err().find("connected again") != std::string::npos; });
  CHECK(relay.connections() > 0);
  expect_one_run(grid, job);
  CHECK(grid.listed("laptop").online);
  CHECK(grid.status(job).devices.at(0).name == "laptop");
}

TEST_CASE(
    "nothing changes when a worker's date is 1970 and the server's jumps a month either way") {
  if (!exists(SKEP_FAKETIME)) {
    skip("libfaketime is not installed");
    return;
  }
  TestGrid grid;
  const auto dated = [&](const std::string& name, const std::string& date) {
    write_file(grid.mark("new"), date);
    std::filesystem::rename(grid.mark("new"), grid.mark(name));
    return Words{std::string("LD_PRELOAD=") + SKEP_FAKETIME,
                 "FAKETIME_TIMESTAMP_FILE=" + grid.mark(name), "FAKETIME_NO_CACHE=1",
                 "FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1"};
  };
  grid.start_root({"--slots", "0"}, dated("root", "+0d"));
  const std::string code = grid.invite();
  grid.start_worker("pi", {"--allow-commands"}, dated("pi", "@1970-01-02 00:00:00"));
  REQUIRE(grid.skep({"join", grid.invite()}).exit == 0);
  CHECK(grid.skep({"run", "--", "date", "+%Y"}).line() == "1970");
  const std::string ended = grid.post({"factor", "15"});
  grid.skep({"tuple", "out", "milk", "--ttl", "1h"});
  const std::string job = post_held_task(grid);

  for (const char* jump : {"+31d", "-31d"}) {
    dated("root", jump);
    CHECK_EXIT(grid.skep({"tuple", "rd", "never", "--timeout", "1500ms"}), 1);
    CHECK_EXIT(grid.skep({"tuple", "rd", "milk", "--timeout", "0"}), 0);
  }
  expect_one_run(grid, job);
  CHECK(grid.skep({"result", ended}).out == "15: 3 5\n");
  CHECK_EXIT(grid.skep_as("late", {"join", code}), 0);
}

TEST_CASE("an invitation's dead, silent and foreign addresses are passed over") {
  TestGrid grid({"--slots", "0"});
  TestGrid foreign({"--slots", "0"});
  TestGrid silent({"--slots", "0"});
  TestGrid dead({"--slots", "0"});
  silent.device("root").signal(SIGSTOP);
  dead.kill("root");
  const Ended invited =
      grid.skep({"invite", "--address", dead.address(), "--address", silent.address(), "--address",
                 foreign.address(), "--address", grid.address()});
  CHECK_EXIT(grid.skep_as("pi", {"join", invited.line(), "--connect-timeout", "60s"}), 0);
  CHECK_EXIT(grid.skep_as("pi", {"jobs", "--connect-timeout", "60s"}), 0);
}

TEST_CASE("a copy of a running device's home is told so and stops, and the first keeps its task") {
  TestGrid grid({"--slots", "0"});
  Process& first = grid.start_worker("pi", {"--allow-commands", "--lease", "30s"});
  const std::string job = post_held_task(grid);
  std::filesystem::copy(grid.home("pi"), grid.home("copy"),
                        std::filesystem::copy_options::recursive);
  const Ended copy = grid.skep_as("copy", {"work", "--allow-commands"});
  CHECK_EXIT(copy, 3);
  CHECK(copy.said("must be a copy"));
  CHECK(first.running());
  expect_one_run(grid, job);

  CHECK_EXIT(grid.skep_as("copy", {"leave", "--copy"}), 0);
  grid.start_worker("copy");
  CHECK(grid.listed("copy").online);
  CHECK(grid.listed("pi").online);
}

TEST_CASE(
    "when the root moves, doctor says what to do, and a running worker follows join --address") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("pi");
  CHECK_EXIT(grid.skep_as("pi", {"doctor"}), 0);
  const std::string old = grid.address();
  grid.kill("root");
  grid.start_root({"--slots", "0", "--listen", "127.0.0.1:0"});

  const Ended lost = grid.skep_as("pi", {"doctor"});
  CHECK_EXIT(lost, 3);
  CHECK(lost.out.find("skep join --address") != std::string::npos);
  CHECK_EXIT(grid.skep_as("pi", {"join", "--address", old}), 3);
  CHECK_EXIT(grid.skep_as("pi", {"join", "--address", grid.address()}), 0);
  CHECK(grid.skep_as("root", {"factor", "91"}).out == "91: 7 13\n");
}

TEST_CASE("doctor checks an invitation without spending it") {
  TestGrid grid({"--slots", "0"});
  const std::string code = grid.invite();
  CHECK_EXIT(grid.skep_as("new", {"doctor"}), 1);
  CHECK_EXIT(grid.skep_as("new", {"doctor", code}), 0);
  CHECK_EXIT(grid.skep_as("new", {"join", code}), 0);
  const Ended spent = grid.skep_as("other", {"doctor", code});
  CHECK_EXIT(spent, 3);
  CHECK(spent.out.find("already been used") != std::string::npos);
}

TEST_CASE("a device that leaves is gone from the grid, with its pairing and cache") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("pi");
  CHECK_EXIT(grid.skep_as("pi", {"leave"}), 2);
  grid.kill("pi");
  CHECK_EXIT(grid.skep_as("pi", {"leave"}), 0);
  CHECK_FALSE(exists(grid.home("pi") + "/device.key"));
  CHECK_FALSE(exists(grid.home("pi") + "/cache"));
  CHECK(grid.skep({"devices", "--json"}).json().as<wire::List>().size() == 2);
  CHECK_EXIT(grid.skep_as("root", {"leave"}), 2);
}

TEST_CASE("a guest lends its processor and nothing else, until its membership ends") {
  TestGrid grid({"--slots", "1"});
  const auto guest =
      grid.start_as("guest", {"work", grid.skep({"invite", "--guest"}).line(), "--name", "guest"});
  guest->await_output("working as guest");
  std::string numbers;
  for (int number = 0; number < 200; ++number) numbers += "2^128+1\n";
  const std::string job = grid.post({"factor", "--guests", "--tasks", "200"}, numbers);
  eventually("the guest has done a task", [&] { return grid.status(job).devices.size() == 2; });
  for (const Words& command : {Words{"run", "--", "id"},
                               {"factor", "6"},
                               {"tuple", "list"},
                               {"jobs"},
                               {"invite"},
                               {"devices"}}) {
    const Ended ended = grid.skep_as("guest", command);
    CHECK_EXIT(ended, 3);
    CHECK(ended.said("is a guest"));
  }

  const Ended brief =
      grid.skep_as("brief", {"work", grid.skep({"invite", "--guest", "--for", "2s"}).line()});
  CHECK_EXIT(brief, 3);
  CHECK(brief.said("membership has ended"));
}

}  // namespace
}  // namespace skep::test
