#include "worker/forager.hpp"

#include <doctest/doctest.h>

#include "jobs/planner.hpp"

namespace skep::worker {
namespace {

using namespace std::chrono_literals;
using Uids = std::vector<std::string>;

/// One of ten equal devices, 100 ms from its servers.
struct Meadow {
  void plant(const std::string& uid, std::int64_t tasks, client::Cost cost = {1}, int server = 0) {
    client::Patch patch{
        .run = {.uid = uid, .work = wire::ServerId{server}}, .stages = {1}, .next_stage = 2};
    patch.outlook = jobs::outlook_for({.tasks = tasks, .cost = cost},
                                      std::vector(10, client::Pace{.round_trip = 0.1}));
    patches[server].push_back({std::make_shared<client::Patch>(patch), now});
    forager.see(patch.run.work, patches[server]);
  }

  void run_one(const std::string& uid, std::int64_t id) {
    forager.granted({});
    forager.hold(HeldId{id}, {.uid = uid}, {.stage = 1}, 1);
    forager.started(HeldId{id}, now);
  }

  static Uids uids_in(const Forager::Claim& claim) {
    Uids uids;
    for (const client::Patch* patch : claim.patches) uids.push_back(patch->run.uid);
    return uids;
  }

  /// How often a patch comes first, in many loads.
  int firsts(const std::string& uid, int loads) {
    int count = 0;
    for (; loads > 0; --loads) {
      count += int{uids_in(forager.plan(kIdle, now).claims.at(0)).front() == uid};
      forager.granted({});
    }
    return count;
  }

  static constexpr Hands kIdle{1, 1};
  static constexpr Hands kBusy{1, 0};
  History history{{.bandwidth = 1e6, .round_trip = 0.1}, 1};
  Forager forager{"me", history, std::nullopt, 1};
  std::map<int, std::vector<Sighting>> patches;
  wire::Instant now;
};

TEST_CASE_FIXTURE(Meadow,
                  "between supersteps a program keeps its slot from long tasks, for a while") {
  plant("long", 100, {60});
  plant("program", 1);
  auto reserved = std::make_shared<client::Patch>(*patches[0].back().patch);
  reserved->reserved = true;
  patches[0].back().patch = reserved;
  forager.see({}, patches[0]);
  forager.hold(HeldId{1}, reserved->run, {.stage = 1, .task = {.reserved = 2s}}, 1);
  forager.started(HeldId{1}, now);
  forager.ended(HeldId{1}, true, now += 1s);
  CHECK(uids_in(forager.plan(kIdle, now).claims.at(0)) == Uids{"program"});

  forager.granted({});
  const Forager::Claim spare = forager.plan({3, 3}, now).claims.at(0);
  CHECK(spare.patches.size() == 2);
  CHECK(spare.tasks == 2);
  forager.granted({});
  CHECK(forager.plan(kIdle, now + 2s).claims.at(0).patches.size() == 2);
}

TEST_CASE_FIXTURE(Meadow, "an idle forager leaves one claim waiting, and sets no alarm") {
  plant("a", 100);
  const Forager::Moves first = forager.plan(kIdle, now);
  CHECK(first.claims.size() == 1);
  const Forager::Moves second = forager.plan(kIdle, first.again.value());
  CHECK(second.claims.empty());
  CHECK_FALSE(second.again.has_value());
}

TEST_CASE_FIXTURE(Meadow,
                  "the patch nearest to its end comes first, counting the inputs to fetch") {
  plant("big", 500);
  plant("far", 200, {1, 0, 10'000'000});
  plant("small", 250);
  CHECK(uids_in(forager.plan(kIdle, now).claims.at(0)) == Uids{"small", "far", "big"});
  run_one("far", 1);
  forager.ended(HeldId{1}, true, now += 1s);
  CHECK(uids_in(forager.plan(kIdle, now).claims.at(0)).front() == "far");
}

TEST_CASE_FIXTURE(Meadow, "another server is asked only once the better patch has turned out dry") {
  plant("big", 500, {1}, 1);
  plant("small", 50, {1}, 2);
  const Forager::Moves first = forager.plan(kIdle, now);
  REQUIRE(first.claims.size() == 1);
  CHECK(first.claims[0].server == wire::ServerId{2});
  const Forager::Moves second = forager.plan(kIdle, first.again.value());
  REQUIRE(second.claims.size() == 1);
  CHECK(second.claims[0].server == wire::ServerId{1});
}

TEST_CASE("a user's tasks are claimed in loads while several of its stages are open") {
  for (const auto& [kind, load] : {std::pair("mine", 20), {"factor", 1}}) {
    Meadow meadow;
    meadow.plant("a", 10'000, {0.01});
    auto patch = std::make_shared<client::Patch>(*meadow.patches[0].back().patch);
    patch->kind = kind;
    patch->stages = {1, 2};
    patch->next_stage = 3;
    meadow.forager.see({}, std::vector<Sighting>{{patch, meadow.now}});
    CHECK(meadow.forager.plan(Meadow::kIdle, meadow.now).claims.at(0).tasks == load);
  }
}

TEST_CASE("a load covers the round trip, and shrinks as the patch runs out") {
  for (const auto& [tasks, load] : {std::pair(10'000, 20), {50, 5}, {3, 1}}) {
    Meadow meadow;
    meadow.plant("a", tasks, {0.01});
    CHECK(meadow.forager.plan(Meadow::kIdle, meadow.now).claims.at(0).tasks == load);
  }
}

TEST_CASE_FIXTURE(
    Meadow, "the next task is fetched just in time, and goes back if the running one overruns") {
  plant("a", 100);
  run_one("a", 1);
  const Forager::Moves early = forager.plan(kBusy, now);
  CHECK(early.claims.empty());
  CHECK(wire::to_seconds(early.again.value() - now) == doctest::Approx(0.88).epsilon(0.01));
  CHECK(forager.plan(kBusy, *early.again).claims.at(0).tasks == 1);

  forager.granted({});
  forager.hold(HeldId{2}, {.uid = "a"}, {.stage = 1}, 1);
  const Forager::Moves waiting = forager.plan(kBusy, now + 1s);
  CHECK(waiting.give_back.empty());
  CHECK(forager.plan(kBusy, waiting.again.value()).give_back == std::vector{HeldId{2}});
}

TEST_CASE_FIXTURE(Meadow, "a forager that does well advertises, for longer the better its patch") {
  plant("good", 50);
  plant("poor", 5000);
  run_one("good", 1);
  forager.ended(HeldId{1}, true, now += 1s);
  const auto dance_among = [&](double colony) {
    std::optional<Forager::Dance> dance;
    for (int load = 0; load < 100 && !dance; ++load) {
      forager.hear({{"elsewhere", colony}});
      dance = forager.plan(kIdle, now).dance;
      forager.granted({});
    }
    return dance;
  };
  CHECK_FALSE(dance_among(1).has_value());
  CHECK(dance_among(0.15).value().advert.run == "good.0");
  CHECK(dance_among(0.05).value().lifetime > dance_among(0.15).value().lifetime);
}

TEST_CASE_FIXTURE(
    Meadow,
    "one that does worse than the colony follows an advert by its weight, and a few scout") {
  for (const char* uid : {"b", "c"}) plant(uid, 5000);
  plant("a", 500);
  run_one("a", 1);
  forager.ended(HeldId{1}, true, now += 1s);
  const int scouted = 4000 - firsts("a", 4000);
  CHECK(scouted > 5);
  CHECK(scouted < 60);
  forager.hear({{"b.0", 3}, {"c.0", 1}});
  CHECK(firsts("b", 2000) == doctest::Approx(1500).epsilon(0.06));
}

}  // namespace
}  // namespace skep::worker
