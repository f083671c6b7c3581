// The library's tuple operations on a simulated grid, invitations, and the home.
#include <doctest/doctest.h>

#include <filesystem>
#include <map>

#include "client/home.hpp"
#include "client/invitation.hpp"
#include "sim/memory_grid.hpp"
#include "wire/limits.hpp"

namespace skep::test {
namespace {

using namespace std::chrono_literals;
using wire::Tuple;

struct TwoClients {
  sim::MemoryGrid grid{jobs::Kinds()};
  client::Client owner = grid.client("owner");
  client::Space mine = owner.space();
  client::Space theirs = grid.client("other").space();
};

TEST_CASE_FIXTURE(TwoClients, "rd copies the oldest match and in takes it") {
  mine.out_all({{"n", 1.0}, {"n", 2}, {"n", 3}});
  const wire::Template integers{"n", wire::Type::integer};
  CHECK(theirs.rd(integers) == Tuple{"n", 2});
  CHECK(theirs.in(integers) == Tuple{"n", 2});
  CHECK(theirs.in(integers) == Tuple{"n", 3});
  CHECK_FALSE(theirs.in(integers, 0s));
  CHECK_FALSE(theirs.rd(integers, 1min));
  CHECK(mine.count({}) == 1);
  CHECK(owner.space("elsewhere").count({}) == 0);
}

TEST_CASE_FIXTURE(TwoClients, "list goes through every page in order") {
  std::vector<Tuple> tuples;
  for (std::int64_t i = 0; std::cmp_less_equal(i, wire::limits::kPageTuples); ++i)
    tuples.push_back({i});
  mine.out_all(tuples);
  std::vector<Tuple> listed;
  theirs.list({}, [&](const Tuple& tuple) { return listed.push_back(tuple), true; });
  CHECK(listed == tuples);
}

TEST_CASE_FIXTURE(TwoClients, "out_all writes more values than one message may hold") {
  const Tuple wide(1, wire::List(wire::limits::kTupleValues - 1, wire::Value(0)));
  mine.out_all(std::vector(wire::limits::kMessageValues / wire::limits::kTupleValues + 1, wide));
  CHECK(theirs.count({}) == 5);
}

TEST_CASE_FIXTURE(TwoClients, "a tuple crosses a link on which it takes longer than a lease") {
  // Each way is one queue of 2 Mbit/s, which a new connection finds empty.
  std::map<bool, wire::Instant> free_at;
  int connections = 0;
  grid.set_weather([&](const wire::MemoryNetwork::Passage& passage) {
    if (passage.device != sim::MemoryGrid::key_of("owner")) return std::vector{wire::Duration()};
    wire::RequestId id{};
    if (passage.to_server &&
        std::holds_alternative<wire::Hello>(wire::decode_request(passage.frame, id).body)) {
      REQUIRE(++connections < 20);
      free_at.clear();
    }
    const wire::Instant now = grid.loop().now();
    wire::Instant& free = free_at[passage.to_server];
    free = std::max(free, now) + std::ssize(passage.frame) * 4us;
    return std::vector<wire::Duration>{free - now};
  });
  const Tuple large{wire::Bytes{std::string(3 << 20, 'x')}};
  mine.out(large);
  CHECK((mine.in({}) == large));
  CHECK(theirs.count({}) == 0);
  grid.set_weather({});
}

TEST_CASE_FIXTURE(TwoClients, "a claim is renewed until it is completed or dropped") {
  mine.out({"task"});
  std::optional<client::Claim> claim = mine.claim({"task"});
  CHECK_FALSE(theirs.rd({}, 2min));
  claim.reset();
  claim = theirs.claim({"task"}, 1s);
  CHECK(claim.value().complete({{"result"}}));
  CHECK(mine.in({}) == Tuple{"result"});
  CHECK_FALSE(mine.rd({}, 1min));
}

TEST_CASE_FIXTURE(TwoClients, "completing a lapsed claim writes nothing") {
  mine.out({"task"});
  client::Claim claim = mine.claim({}).value();
  grid.cut("owner", true);
  CHECK(theirs.in({}, 15s) == Tuple{"task"});
  grid.cut("owner", false);
  CHECK_FALSE(claim.complete({{"result"}}));
  CHECK(theirs.count({}) == 0);
}

TEST_CASE_FIXTURE(TwoClients, "a taker that is lost while it waits swallows nothing") {
  wire::Timer timer(grid.loop());
  timer.start(1s, [&] {
    grid.cut("owner", true);
    owner.interrupt();
  });
  CHECK_THROWS_WITH(static_cast<void>(mine.in({})), "interrupted");
  theirs.out({"late"});
  CHECK(theirs.in({}, 15s) == Tuple{"late"});
}

TEST_CASE_FIXTURE(TwoClients, "every tuple is written and taken once over a link that loses many") {
  grid.set_weather([&](const auto& /*passage*/) {
    return std::vector<wire::Duration>(static_cast<std::size_t>(grid.loop().random() % 4), 5ms);
  });
  for (int i = 0; i < 40; ++i) mine.out({i});
  for (int i = 0; i < 40; ++i) REQUIRE(theirs.in({}) == Tuple{i});
  CHECK_FALSE(mine.rd({}, 1min));
}

TEST_CASE_FIXTURE(TwoClients, "a watch sees each tuple once across a restart of the server") {
  mine.out({0});
  std::vector<Tuple> seen;
  const auto visit = [&](const Tuple& tuple) {
    seen.push_back(tuple);
    if (seen.size() % 2 == 0) {
      grid.crash_server();
      grid.start_server();
    }
    if (seen.size() < 6) mine.out({std::ssize(seen)});
    return true;
  };
  theirs.watch({}, visit, 1min);
  REQUIRE(seen.size() == 6);
  for (std::size_t i = 0; i < seen.size(); ++i) CHECK(seen[i] == Tuple{static_cast<int>(i)});
}

TEST_CASE_FIXTURE(TwoClients, "a revoked device is refused at once, with the reason") {
  owner.revoke("other");
  CHECK_THROWS_WITH(theirs.out({1}), doctest::Contains("revoked"));
  CHECK(mine.count({}) == 0);
  CHECK_THROWS_AS(owner.revoke("root"), wire::BadInput);
}

TEST_CASE("an invitation code carries all of its parts, and any slip in it is noticed") {
  const client::Invitation sent{
      {wire::sha256("root")}, {"localhost:1", "[::1]:2"}, "sixteen bytes..."};
  const std::string code = sent.code();
  const auto received = client::Invitation::parse(code);
  CHECK(received.root == sent.root);
  CHECK(received.addresses == sent.addresses);
  CHECK(received.keys().key == sent.keys().key);
  for (std::size_t i = 0; i < code.size(); ++i) {
    std::string mistyped = code;
    mistyped[i] = code[i] == 'A' ? 'B' : 'A';
    CHECK_THROWS_AS(client::Invitation::parse(mistyped), wire::BadInput);
    CHECK_THROWS_AS(client::Invitation::parse(code.substr(0, i)), wire::BadInput);
  }
}

TEST_CASE("a home keeps a private key until it is told to forget it") {
  const wire::TempFolder folder;
  const client::Home home(folder / "new/home");
  const wire::PublicKey key = home.keys().key;
  CHECK(client::Home(home.path()).keys().key == key);
  using std::filesystem::perms;
  CHECK(std::filesystem::status(home / "device.key").permissions() ==
        (perms::owner_read | perms::owner_write));
  const auto lock = home.try_lock("work");
  CHECK(lock.has_value());
  CHECK_FALSE(home.try_lock("work").has_value());
  home.forget_identity();
  CHECK(home.keys().key != key);
}

TEST_CASE("a home's damaged or newer files are refused by name") {
  const wire::TempFolder folder;
  const client::Home home(folder.path());
  CHECK_FALSE(home.pairing());
  home.save({.version = 2, .root_key = home.keys().key.hex(), .addresses = {"localhost:1"}});
  CHECK_THROWS_WITH(static_cast<void>(home.pairing()), doctest::Contains("newer"));
  home.write("grid.json", "{");
  CHECK_THROWS_WITH(static_cast<void>(home.pairing()), doctest::Contains("grid.json"));
  home.write("device.key", "short");
  CHECK_THROWS_WITH(static_cast<void>(home.keys()), doctest::Contains("device.key"));
}

}  // namespace
}  // namespace skep::test
