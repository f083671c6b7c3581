#include "composer/seating.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <random>

namespace skep::test {
namespace {

using composer::Seating;

/// A program whose every process takes a second at speed 1, unless the test says otherwise.
struct Seated {
  Seated(std::vector<client::Pace> devices, std::int64_t processes)
      : crew(std::move(devices)), seating(Seating::first("job", processes, crew)) {}

  void pass(int supersteps) {
    for (; supersteps > 0; --supersteps) {
      std::vector<Seating::Run> runs;
      runs.reserve(seating.seats.size());
      for (const Seating::Seat& seat : seating.seats)
        runs.push_back({std::ssize(runs), seat.device, seconds(std::ssize(runs), seat.device)});
      seating.review("job", runs, crew);
    }
  }
  [[nodiscard]] std::int64_t on(const std::string& device) const {
    return std::ranges::count(seating.seats, device, &Seating::Seat::device);
  }

  std::vector<client::Pace> crew;
  Seating seating;
  std::function<double(std::int64_t, const std::string&)> seconds = [](auto&&...) { return 1.0; };
};

const std::vector<client::Pace> kFourAlike{{"a"}, {"b"}, {"c"}, {"d"}};

TEST_CASE("each device gets its share of processes, by slots and speed") {
  const Seated program({{"one"}, {"wide", 2}, {"fast", 1, 3}, {"feeble", 1, 0.01}}, 12);
  CHECK(std::array{program.on("one"), program.on("wide"), program.on("fast")} ==
        std::array<std::int64_t, 3>{2, 4, 6});
}

TEST_CASE(
    "a program is kept in one cluster where it fits, and clusters get programs by their power") {
  const std::vector<client::Pace> crew{{.device = "a", .slots = 4, .cluster = "x"},
                                       {.device = "b", .slots = 8, .cluster = "x"},
                                       {.device = "c", .slots = 4, .cluster = "y"},
                                       {.device = "d", .slots = 2, .cluster = "z"}};
  std::map<std::string, int> programs;
  for (int job = 0; job < 1000; ++job) {
    const Seating seating = Seating::first(std::to_string(job), 4, crew);
    ++programs[seating.cluster];
    for (const Seating::Seat& seat : seating.seats)
      REQUIRE((seat.device == "c") == (seating.cluster == "y"));
  }
  CHECK(programs.size() == 2);
  CHECK(programs["x"] == doctest::Approx(750).epsilon(0.06));
  const Seated large(crew, 18);
  CHECK(large.seating.cluster.empty());
  CHECK(large.on("d") == 2);
}

TEST_CASE("noise, one hiccup and a change in the program's own work move nothing") {
  Seated program(kFourAlike, 8);
  std::mt19937 random(1);
  for (int superstep = 0; superstep < 200; ++superstep) {
    program.seconds = [&](std::int64_t /*process*/, const std::string& device) {
      const double hiccup = superstep == 100 && device == "a" ? 10 : 1;
      return (superstep % 3 == 0 ? 20 : 1) * hiccup *
             std::uniform_real_distribution(0.8, 1.2)(random);
    };
    program.pass(1);
  }
  CHECK(program.seating.moves == 0);
}

TEST_CASE(
    "a device that slows tenfold loses its processes in two supersteps, and gets them back when it "
    "recovers") {
  for (const std::int64_t processes : {1, 3, 8}) {
    Seated program(kFourAlike, processes);
    program.pass(5);
    const std::string slow = program.seating.seats[0].device;
    program.seconds = [&](std::int64_t /*process*/, const std::string& device) {
      return device == slow ? 10 : 1;
    };
    program.pass(2);
    CHECK(program.on(slow) == 0);
    program.seconds = [](auto&&...) { return 1.0; };
    program.pass(100);
    if (processes == 8) CHECK(program.on(slow) == 2);
  }
}

TEST_CASE("a lone process whose work grows tries one other device, and then stays") {
  Seated program(kFourAlike, 1);
  program.pass(3);
  program.seconds = [](auto&&...) { return 20.0; };
  program.pass(100);
  CHECK(program.seating.moves == 1);
}

TEST_CASE("a heavy process ends up with a device to itself") {
  Seated program(kFourAlike, 8);
  program.seconds = [](std::int64_t process, const std::string& /*device*/) {
    return process == 0 ? 3 : 1;
  };
  program.pass(10);
  CHECK(program.on(program.seating.seats[0].device) == 1);
}

TEST_CASE("a state that would take too long to travel stays") {
  Seated program({{.device = "a", .bandwidth = 1e6}, {.device = "b", .bandwidth = 1e6}}, 2);
  for (Seating::Seat& seat : program.seating.seats) seat.state_bytes = 1'000'000'000;
  program.seconds = [](std::int64_t /*process*/, const std::string& device) {
    return device == "a" ? 10 : 1;
  };
  program.pass(10);
  CHECK(program.seating.moves == 0);
}

TEST_CASE("only a lost device's processes move, and a new device gets its share") {
  Seated program(kFourAlike, 8);
  program.crew.pop_back();
  program.pass(5);
  CHECK(program.on("d") == 0);
  CHECK(program.seating.moves == 2);
  program.crew.push_back({"e"});
  program.pass(2);
  CHECK(program.on("e") == 2);
}

}  // namespace
}  // namespace skep::test
