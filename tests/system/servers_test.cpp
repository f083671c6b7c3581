// Grids of several servers.

#include <fmt/core.h>

#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

std::string post_gated_items(TestGrid& grid) {
  const std::string command = fmt::format("echo >> {}; {}; seq {{}} 9000", grid.mark("starts"),
                                          until_exists(grid.mark("go") + "{}"));
  return grid.post({"run", "--range", "1..4", "--shell", "--", command});
}

void let_item_finish(TestGrid& grid, int item) {
  write_file(grid.mark("go") + std::to_string(item), "");
}

void expect_gated_items(TestGrid& grid, const std::string& job) {
  std::string expected;
  for (int item = 1; item <= 4; ++item) {
    let_item_finish(grid, item);
    for (int line = item; line <= 9000; ++line) expected += fmt::format("{}\n", line);
  }
  const Ended ended = grid.skep({"result", job});
  CHECK_EXIT(ended, 0);
  CHECK((ended.out == expected));
  CHECK(grid.status(job).tasks.done == 4);
}

TEST_CASE(
    "a job ends with its work-space and result-space on different servers, each killed on the "
    "way") {
  TestGrid grid({"--slots", "0"});
  grid.start_server("shelf", {"--hosts", "results", "--slots", "0"});
  grid.start_server("bench", {"--hosts", "work", "--slots", "0"});
  grid.start_worker("pi", {"--allow-commands"});
  // The root holds tasks too, so take a job that has landed on the other two.
  std::string job;
  for (bool placed = false; !placed;) {
    wire::remove_tree(grid.mark("starts"));
    job = post_gated_items(grid);
    eventually("it starts", [&] { return exists(grid.mark("starts")); });
    placed = grid.skep({"tuple", "count", "--space", "skep.patches"}).line() == "0";
    if (!placed) grid.skep({"rm", job});
  }
  CHECK(grid.skep({"tuple", "count", "--space", "skep.jobs", "forward", job, "_"}).line() == "1");

  int item = 0;
  for (const char* server : {"bench", "shelf", "root"}) {
    grid.kill(server);
    let_item_finish(grid, ++item);
    grid.restart(server);
    eventually("the item is counted", [&] { return grid.status(job).tasks.done == item; });
  }
  expect_gated_items(grid, job);
  CHECK(wire::from_value<std::vector<Status>>(grid.skep({"jobs", "--json"}).json()).at(0).id ==
        job);
}

TEST_CASE("a server that is demoted takes no new jobs, and its old ones drain") {
  TestGrid grid({"--slots", "0"});
  grid.start_server("nas", {"--slots", "0", "--weights", "space:mains=1"});
  grid.start_worker("pi", {"--allow-commands", "--slots", "2"});
  const std::string old = post_gated_items(grid);
  eventually("it starts", [&] { return exists(grid.mark("starts")); });
  CHECK(grid.skep({"tuple", "count", "--space", "skep.patches"}).line() == "0");

  CHECK_EXIT(grid.skep_as("nas", {"pause"}), 0);
  eventually("it is demoted",
             [&] { return std::ranges::count(grid.listed("nas").roles, "space") == 0; });
  const std::string fresh = post_gated_items(grid);
  eventually("the new job is on the root", [&] {
    return grid.skep({"tuple", "count", "--space", "skep.patches"}).line() == "1";
  });
  expect_gated_items(grid, old);
  expect_gated_items(grid, fresh);
}

}  // namespace
}  // namespace skep::test
