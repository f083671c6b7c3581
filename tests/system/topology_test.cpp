#include "tests/support/skip.hpp"
#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

struct Shown {
  struct Cluster {
    Words members;
    std::optional<std::string> coordinator;
    SKEP_FIELDS(members, coordinator)
  };
  std::vector<Cluster> clusters;
  std::map<std::string, std::map<std::string, double>> delays;
  SKEP_FIELDS(clusters, delays)
};

Shown topology_of(TestGrid& grid, const std::string& table) {
  write_file(grid / "delays", table);
  return wire::from_value<Shown>(
      grid.skep({"topology", "--matrix", "delays", "--json", "--plot", "map.svg"}).json());
}

TEST_CASE("the four-node example gives its table of shortest delays, however it is written") {
  const std::map<std::string, std::array<double, 4>> expected{
      {"A", {0, 0, 3, 1}}, {"B", {4, 0, 3, 1}}, {"C", {1, 1, 0, 2}}, {"D", {3, 3, 2, 0}}};
  TestGrid grid;
  for (const char* table :
       {"from\tA\tB\tC\tD\nA\t0\t0\t\t7\nB\t\t0\t\t1\nC\t1\t\t0\t\nD\t\t\t2\t0\n",
        "\xef\xbb\xbfLinks\r\n\"\";\"A\";\"B\";\"C\";\"D\"\r\nD;;;2,0\r\n\r\nA;;0;;7,0;\r\nC;"
        "1\r\nB;;;;1;\r\n",
        "# by hand\n  A B C D\nA - 0 - 7\nB - - - 1\nC 1 - - inf\nD - - 2 -\n"}) {
    Shown shown = topology_of(grid, table);
    for (const auto& [from, row] : expected) {
      CHECK(std::array{shown.delays[from].at("A"), shown.delays[from].at("B"),
                       shown.delays[from].at("C"), shown.delays[from].at("D")} == row);
    }
  }
}

TEST_CASE(
    "a table's names stay text, a device with no links stands alone, and a mistake names its "
    "line") {
  TestGrid grid;
  const Shown shown = topology_of(grid, ",<b>,c,d\n<b>,,1\nc,1\nd,,\n");
  CHECK(shown.clusters.at(1).members == Words{"d"});
  CHECK(shown.delays.at("d").size() == 1);
  CHECK(read_file(grid / "map.svg").find("<b>") == std::string::npos);
  for (const char* row : {"b,-1,0", "b,soon,0", "b,1,0,2", "x,1,0", "a,1,0"}) {
    write_file(grid / "delays", std::string(",a,b\na,0,1\n") + row);
    const Ended ended = grid.skep({"topology", "--matrix", "delays"});
    CHECK_EXIT(ended, 2);
    CHECK_MESSAGE(ended.said("delays, line 3"), ended.err);
  }
}

TEST_CASE("on the sixteen-city table the German cities form a cluster") {
  const std::optional<std::string> samples = samples_or_skip();
  if (!samples) return;
  TestGrid grid;
  const Shown shown = topology_of(grid, read_file(*samples + "/latency/sixteen-cities.tsv"));
  CHECK(std::ranges::count(shown.clusters, Words{"Munich", "Frankfurt", "Berlin", "Hamburg"},
                           &Shown::Cluster::members) == 1);
}

TEST_CASE("a grid of one server has a topology too, with no coordinator") {
  TestGrid grid({"--slots", "0", "--location", "48.1,-11"});
  grid.start_worker("pi");
  Shown shown;
  eventually("the worker's link is shown", [&] {
    shown = wire::from_value<Shown>(grid.skep({"topology", "--json"}).json());
    return shown.delays["pi"].contains("root");
  });
  CHECK_FALSE(shown.clusters.at(0).coordinator.has_value());
  CHECK_EXIT(grid.skep_as("other", {"work", "--location", "91,0"}), 2);
}

}  // namespace
}  // namespace skep::test
