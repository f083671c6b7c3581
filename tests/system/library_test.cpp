// The public library, against a real grid.

#include <skep/client.hpp>
#include <thread>

#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

using namespace std::chrono_literals;

struct Reading {
  std::string room;
  std::vector<float> degrees;
  std::optional<int> floor = 1;
  SKEP_FIELDS(room, degrees, floor)
};

struct Connected {
  TestGrid grid{{"--kernel", SKEP_TRIAL_KERNEL}};
  Client client{grid.home("client")};
  Space space = client.space();
};

TEST_CASE_FIXTURE(Connected, "typed tuples give back what stood for each any") {
  space.out("temp", "kitchen", 21.5);
  space.out("temp", std::string("cellar"), 12);
  CHECK(grid.skep({"tuple", "rd", "temp", "_", ":float"}).line() == R"(["temp","kitchen",21.5])");
  CHECK(space.rd("temp", "cellar", any<int>) == 12);
  CHECK(space.count("temp", any<>, any<>) == 2);
  CHECK(space.list("temp", any<std::string>, any<int>) ==
        std::vector{std::tuple(std::string("cellar"), 12)});
  const auto [room, degrees] = space.in("temp", any<std::string>, any<double>);
  CHECK(room == "kitchen");
  CHECK(degrees == 21.5);
  CHECK_FALSE(space.try_in(10ms, "temp", any<>, any<double>));
  CHECK(space.try_rd(0s, "temp", "cellar", 12));

  space.out(Reading{"attic", {1.5F}, std::nullopt}, Packed<std::int16_t>{1, -2}, true);
  const auto [reading, packed] = space.in(any<Reading>, any<Packed<std::int16_t>>, true);
  CHECK(reading.degrees == std::vector{1.5F});
  CHECK_FALSE(reading.floor);
  CHECK(packed.at(1) == -2);
  space.out_for(1ms, "brief");
  eventually("it has expired", [&] { return space.count("brief") == 0; });
}

TEST_CASE_FIXTURE(Connected, "what does not fit its type is refused, and no tuple is lost") {
  space.out("n", 300);
  CHECK_THROWS_AS(space.in("n", any<std::uint8_t>), BadInput);
  CHECK(space.count("n", 300) == 1);
  CHECK_THROWS_AS(static_cast<void>(space.claim("n", any<std::uint8_t>)), BadInput);
  CHECK(space.in("n", any<int>) == 300);
  CHECK_THROWS_AS(space.out(Reading{"\xff"}), BadInput);
  CHECK_THROWS_AS(space.out(std::vector{UINT64_MAX}), BadInput);
  CHECK_THROWS_AS(static_cast<void>(client.space("skep.members")), BadInput);
  CHECK_THROWS_AS(Client(grid.home("stranger")), Error);
}

TEST_CASE_FIXTURE(Connected, "many tuples go out and come in at once, in order or not at all") {
  space.out_all(
      std::vector<std::tuple<std::string, int>>{{"n", 1}, {"m", 2}, {"n", 3}, {"n", 300}});
  CHECK_THROWS_AS(space.in_up_to(3, "n", any<std::uint8_t>), BadInput);
  CHECK_THROWS_AS(space.in_up_to(0, "n", any<int>), BadInput);
  CHECK(space.in_up_to(2, "n", any<std::uint8_t>) == std::vector<std::uint8_t>{1, 3});
  CHECK(space.in_up_to(SIZE_MAX, "n", any<int>) == std::vector{300});
  CHECK(space.count(any<>, any<>) == 1);
}

TEST_CASE_FIXTURE(Connected, "a claim returns its tuple unless it is completed") {
  space.out("square", 7);
  {
    const auto dropped = space.claim("square", any<int>);
    CHECK(*dropped == 7);
    CHECK_FALSE(space.try_claim(0s, "square", any<int>));
  }
  auto claim = space.claim("square", any<int>);
  std::vector<int> seen;
  std::thread watcher(
      [&] { space.watch([&](int n) { return seen.push_back(n), false; }, "result", any<int>); });
  CHECK(claim.complete("result", *claim * *claim));
  CHECK_FALSE(claim.complete("result", 0));
  watcher.join();
  CHECK(seen == std::vector{49});
  CHECK(space.count(any<>, any<>) == 1);
}

TEST_CASE_FIXTURE(Connected, "a blob travels in a tuple") {
  const std::string data(100'000, '\xff');
  space.out("photo", client.put(data));
  const Client other(grid.home("root"));
  const Blob blob = other.space().in("photo", any<Blob>);
  CHECK(other.get(blob) == data);
  other.get_file(blob, grid / "copy");
  CHECK(client.put_file(grid / "copy") == blob);
}

TEST_CASE_FIXTURE(Connected,
                  "a job tells of its progress, and gives a typed answer or its reason") {
  write_file(grid / "in", "abc");
  const std::map<std::string, int> args{{"tasks", 2}, {"bytes", 1}};
  const JobOptions options{.id = "j", .inputs = {grid / "in"}};
  Progress last;
  CHECK(client.submit("padded", args, options).result<std::vector<int>>([&](const Progress& now) {
    last = now;
  }) == std::vector{4, 4});
  CHECK(last.state == JobState::done);
  CHECK(last.devices.at("root") == 3);
  CHECK(client.submit("padded", args, options).progress().done == 3);

  using Texts = std::map<std::string, std::string>;
  const Job slow =
      client.submit("patient", Texts{{"saved", grid.mark("on-")}, {"go", grid.mark("go")}});
  CHECK(slow.cancel());
  CHECK_THROWS_WITH_AS(static_cast<void>(slow.result<std::string>()),
                       doctest::Contains("cancelled"), Error);
  write_file(grid.mark("go"), "");
  CHECK(slow.retry());
  CHECK(client.job(slow.id()).result<std::string>().ends_with("root "));
  slow.remove();
  CHECK_THROWS_AS(static_cast<void>(client.job(slow.id())), BadInput);
  CHECK(client.submit("faulty", Texts{{"fault", "throw"}, {"where", "execute"}})
            .wait()
            .reason.find("cheese") != std::string::npos);
}

}  // namespace
}  // namespace skep::test
