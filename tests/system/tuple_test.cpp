#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

TEST_CASE("tuples match by value and by type, oldest first, within their space") {
  TestGrid grid({"--slots", "0"});
  grid.skep({"tuple", "out", "temp", "kitchen", "21"});
  grid.skep({"tuple", "out", "temp", "hall", "-2.0"});
  grid.skep({"tuple", "out", "temp", "attic", "30.5", "--space", "other"});
  CHECK(grid.skep({"tuple", "rd", "temp", "_", "_"}).line() == R"(["temp","kitchen",21])");
  CHECK(grid.skep({"tuple", "in", "temp", "_", ":float"}).line() == R"(["temp","hall",-2.0])");
  CHECK_EXIT(grid.skep({"tuple", "in", "temp", "_", "21.0", "--timeout", "0"}), 1);
  CHECK(grid.skep({"tuple", "count", "temp", ":string", "_", "--space", "other"}).line() == "1");
  CHECK_EXIT(grid.skep({"tuple", "out", "temp", "_"}), 2);
  CHECK_EXIT(grid.skep({"tuple", "out", "9223372036854775808"}), 2);
}

TEST_CASE("every kind of field survives the wire and a killed server, as it was printed") {
  TestGrid grid({"--slots", "0"});
  const std::string tuple =
      R"([2.0,-0.0,{"$float":"nan"},9223372036854775807,-9223372036854775808,)"
      R"(null,true,"_","é\n",{"$bytes":"AP8"},[1,[2]],{"a":1}])";
  CHECK_EXIT(grid.skep({"tuple", "out", "--tuple", tuple}), 0);
  CHECK_EXIT(grid.skep({"tuple", "out", "[1,2]", "{}", "++", "", "status", "--", "-x"}), 0);
  grid.kill("root");
  grid.restart("root");
  CHECK(grid.skep({"tuple", "in", "--tuple", tuple}).line() == tuple);
  CHECK(grid.skep({"tuple", "list"}).line() == R"([[1,2],{},"++","","status","-x"])");
}

TEST_CASE("tuples from stdin are all written, apart from the bad lines, which are named") {
  TestGrid grid({"--slots", "0"});
  std::string lines = "[\"n\",\r\n\n";
  for (int i = 0; i < 10'000; ++i) lines += "[\"n\"," + std::to_string(i) + "]\r\n";
  const Ended ended = grid.skep({"tuple", "out", "-"}, lines + "[\"n\",\"last\"]");
  CHECK_EXIT(ended, 2);
  CHECK(ended.said("line 1"));
  CHECK(grid.skep({"tuple", "list", "--json"}).json().as<wire::List>().size() == 10'001);
}

TEST_CASE("a taker that is killed while it waits swallows nothing") {
  TestGrid grid({"--slots", "0"});
  const auto watcher = grid.start({"tuple", "watch", "job", "_"});
  grid.skep({"tuple", "out", "job", "0"});
  watcher->await_output("0");
  grid.skep({"tuple", "in", "job", "0"});
  auto doomed = grid.start({"tuple", "in", "job", "_"});
  CHECK_EXIT(grid.skep({"tuple", "rd", "job", "_", "--timeout", "300ms"}), 1);
  doomed.reset();
  grid.skep({"tuple", "out", "job", "1"});
  CHECK(grid.skep({"tuple", "in", "job", "_"}).line() == R"(["job",1])");
  watcher->await_output("[\"job\",0]\n[\"job\",1]\n");
}

TEST_CASE("waiting takers outlast a server restart, and each tuple goes to just one") {
  TestGrid grid({"--slots", "0"});
  std::vector<std::unique_ptr<Process>> takers(4);
  for (auto& taker : takers)
    taker = grid.start({"tuple", "in", "n", "_", "--connect-timeout", "90s"});
  grid.skep({"tuple", "out", "n", "0"});
  grid.kill("root");
  grid.restart("root");
  grid.skep({"tuple", "out", "-"}, "[\"n\",1]\n[\"n\",2]\n[\"n\",3]\n");
  std::map<std::string, int> taken;
  for (const auto& taker : takers) ++taken[taker->wait().line()];
  CHECK(taken == std::map<std::string, int>{
                     {"[\"n\",0]", 1}, {"[\"n\",1]", 1}, {"[\"n\",2]", 1}, {"[\"n\",3]", 1}});
}

TEST_CASE("claim removes the tuple only if its command succeeds") {
  TestGrid grid({"--slots", "0"});
  grid.skep({"tuple", "out", "print", "a b"});
  CHECK_EXIT(grid.skep({"tuple", "claim", "print", "_", "--", "false"}), 4);
  CHECK_EXIT(grid.skep({"tuple", "claim", "print", "_", "--", "./no-such-program"}), 2);
  const Ended ended = grid.skep({"tuple", "claim", "print", "_", "--timeout", "0", "--", "cat"});
  CHECK_EXIT(ended, 0);
  CHECK(ended.out == "[\"print\",\"a b\"]\n");
  CHECK(grid.skep({"tuple", "count"}).line() == "0");
}

TEST_CASE("a tuple goes when its time to live is up") {
  TestGrid grid({"--slots", "0"});
  grid.skep({"tuple", "out", "brief", "--ttl", "200ms"});
  grid.skep({"tuple", "out", "lasting", "--ttl", "1h"});
  eventually("only one is left", [&] {
    return grid.skep({"tuple", "list"}).out == "[\"lasting\"]\n";
  });
  CHECK_EXIT(grid.skep({"tuple", "rd", "brief", "--timeout", "0"}), 1);
}

}  // namespace
}  // namespace skep::test
