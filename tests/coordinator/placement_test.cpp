#include "client/placement.hpp"

#include <doctest/doctest.h>

#include "jobs/planner.hpp"

namespace skep::client {
namespace {

constexpr int kKeys = 200'000;

TEST_CASE(
    "hash shares are within 2% of the weights, and a node that joins takes keys only for itself") {
  std::vector<Weighted> nodes{{"pi", 1}, {"laptop", 2}, {"desk", 5}};
  std::vector<std::string> before;
  before.reserve(kKeys);
  for (int key = 0; key < kKeys; ++key) before.push_back(place(std::to_string(key), nodes).name);
  for (const Weighted& node : nodes) {
    const auto share = static_cast<double>(std::ranges::count(before, node.name)) / kKeys;
    CHECK(std::abs(share / (node.weight / 8) - 1) < 0.02);
  }

  nodes.push_back({"new", 2});
  int moved = 0;
  int strayed = 0;
  for (int key = 0; key < kKeys; ++key) {
    const std::string& now = place(std::to_string(key), nodes).name;
    moved += int{now == "new"};
    strayed += int{now != "new" && now != before[static_cast<std::size_t>(key)]};
  }
  CHECK(strayed == 0);
  CHECK(std::abs(moved / (0.2 * kKeys) - 1) < 0.02);
}

TEST_CASE("two levels keep a group in one cluster, and give each device its share by power") {
  const std::vector<Pace> crew{{.device = "a", .slots = 1, .cluster = "a"},
                               {.device = "b", .slots = 2, .cluster = "a"},
                               {.device = "c", .speed = 5, .cluster = "c"}};
  std::map<std::string, double> shares;
  for (int group = 0; group < kKeys; ++group)
    shares[place_in_two_levels(std::to_string(group), "0", crew).device] += 8.0 / kKeys;
  for (const Pace& pace : crew)
    CHECK(std::abs(shares[pace.device] / (static_cast<double>(pace.slots) * pace.speed) - 1) <
          0.02);
  for (int member = 0; member < 20; ++member) {
    CHECK(place_in_two_levels("job", std::to_string(member), crew).cluster ==
          place_in_two_levels("job", "0", crew).cluster);
  }
}

TEST_CASE("stages that exchange data stay in one cluster, unless the others add enough") {
  const auto grid_with = [](double bandwidth) {
    return Capacity{.slots = 12,
                    .devices = 2,
                    .crew = {{.device = "desk", .slots = 4, .cluster = "desk"},
                             {.device = "tower",
                              .slots = 8,
                              .bandwidth = bandwidth,
                              .round_trip = 0.05,
                              .cluster = "nas",
                              .sharers = 1}}};
  };
  const jobs::Workload transform{.whole = {20, 400 << 20}, .stages = 2};
  const jobs::Split slow = jobs::plan_split(transform, grid_with(5e6));
  CHECK(slow.cluster == "desk");
  CHECK(slow.reason.ends_with("kept in the cluster of desk"));
  CHECK(jobs::plan_split(transform, grid_with(5e9)).cluster.empty());
}

}  // namespace
}  // namespace skep::client
