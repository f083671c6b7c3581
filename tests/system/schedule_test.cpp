// What the commands show of scheduling.

#include <fmt/core.h>

#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

TEST_CASE("a deadline that cannot be met draws a warning at posting, and status shows the plan") {
  TestGrid grid({"--slots", "2", "--cpu", "1"});
  std::string numbers;
  for (int number = 0; number < 3000; ++number) numbers += "2^128+1\n";
  const Ended relaxed = grid.skep({"factor", "91", "--detach", "--deadline", "1h"});
  CHECK(relaxed.err.empty());
  const Ended hasty = grid.skep({"factor", "--detach", "--deadline", "100ms"}, numbers);
  CHECK_EXIT(hasty, 0);
  CHECK(hasty.said("will miss its deadline"));
  eventually("it is split", [&] { return grid.status(hasty.line()).state == "running"; });
  const std::string status = grid.skep({"status", hasty.line()}).out;
  for (const char* words : {"3000 numbers in", "batches, to ", "time left", "late by"})
    CHECK_MESSAGE(status.find(words) != std::string::npos, status);
  CHECK(grid.skep({"status", hasty.line(), "--json"}).json().find("seconds_left")->as<double>() >
        1);
}

TEST_CASE("sim runs a user's own scenario, and names the line of a mistake") {
  TestGrid grid;
  write_file(grid / "home.toml",
             "workers = 3\nspeeds = [1, 0.5]\nslots = [4, 2]\nduration = 600\nruns = 1\n");
  const wire::Value one =
      grid.skep({"sim", "--scenario", "home.toml", "--json", "--plot", "home.svg"}).json();
  CHECK(one.find("speedup")->as<double>() > 0.8 * one.find("bound_speedup")->as<double>());
  CHECK(one.find("arms")->as<wire::List>().size() == 4);
  CHECK(read_file(grid / "home.svg").find("3 workers") != std::string::npos);

  for (const char* mistake : {"wrokers = 2", "workers = 2.5", "sizes = [\"big\"]", "workers = ["}) {
    write_file(grid / "home.toml", fmt::format("runs = 1\n{}", mistake));
    const Ended ended = grid.skep({"sim", "--scenario", "home.toml"});
    CHECK_EXIT(ended, 2);
    CHECK_MESSAGE(ended.said("home.toml, line 2"), ended.err);
  }
  for (const Words& options : {Words{"--policy", "wasp"},
                               {"--scenario", "none"},
                               {"--rtt", "1h"},
                               {"--workers", "1", "--interarrival", "1", "--runs", "1"}}) {
    Words command{"sim"};
    command.insert(command.end(), options.begin(), options.end());
    CHECK_EXIT(grid.skep(command), 2);
  }
}

}  // namespace
}  // namespace skep::test
