#include "roles/chooser.hpp"

#include <doctest/doctest.h>

#include "wire/error.hpp"

namespace skep::roles {
namespace {

using namespace std::chrono_literals;
using Roles = std::set<std::string>;

constexpr std::int64_t kGibibyte = 1 << 30;

/// A desktop, read once a second.
struct Desk {
  Choice after(std::chrono::seconds time) {
    if (!chooser) chooser.emplace(rules);
    Choice choice = chooser->choose(reading, circumstances, now);
    for (; time > 0s; --time) choice = chooser->choose(reading, circumstances, now += 1s);
    return choice;
  }

  Reading reading{.cores = 8,
                  .memory = 16 * kGibibyte,
                  .free_memory = 8 * kGibibyte,
                  .storage = 200 * kGibibyte,
                  .bandwidth = 1000};
  Rules rules{.slots = 8};
  Circumstances circumstances;
  std::optional<Chooser> chooser;
  wire::Instant now;
};

TEST_CASE_FIXTURE(Desk, "a desktop earns every role, and a Raspberry Pi Zero only executes") {
  CHECK(after(0s).roles == Roles{"composer", "executer", "space"});
  reading = {.memory = kGibibyte / 2,
             .free_memory = kGibibyte / 3,
             .storage = 4 * kGibibyte,
             .bandwidth = 20,
             .speed = 0.05};
  CHECK(after(10s).roles == Roles{"executer"});
}

TEST_CASE_FIXTURE(Desk, "a score is the weighted sum of its terms, by the user's weights") {
  set_weights(rules.weights, "executer:mains=0.25,idleness=0.75");
  reading.owner_cores = 4;
  const Score mine = after(0s).scores.at("executer");
  CHECK(mine.terms.size() == 2);
  CHECK(mine.total == doctest::Approx(0.25 + 0.75 / 2));
}

TEST_CASE("weights are positive, known, given once and sum to 1") {
  for (const char* text :
       {"executer:speed=0.5", "executer:speed=1.5,memory=-0.5", "executer:speed=1,memory=0",
        "executer:luck=1", "executer:speed=0.5,speed=0.5", "executer:speed=nan", "queen:speed=1",
        "executer", ""}) {
    RoleWeights weights = default_weights();
    CHECK_THROWS_AS_MESSAGE(set_weights(weights, text), wire::BadInput, text);
    CHECK(weights == default_weights());
  }
  for (const auto& [role, weights] : default_weights()) {
    double sum = 0;
    for (const auto& [name, weight] : weights) sum += weight;
    CHECK(sum == doctest::Approx(1));
  }
}

TEST_CASE_FIXTURE(Desk, "a role is lost and won only by a clear margin that lasts") {
  set_weights(rules.weights, "composer:idleness=1");
  const auto composes = [&](double idleness, std::chrono::seconds time) {
    reading.owner_cores = 8 * (1 - idleness);
    return after(time).roles.contains("composer");
  };
  CHECK(composes(1, 0s));
  CHECK(composes(0.53, 1min));
  CHECK(composes(0.1, 3s));
  CHECK(composes(1, 1s));
  CHECK_FALSE(composes(0.1, 6s));
  CHECK_FALSE(composes(0.57, 1min));
  CHECK(composes(0.7, 6s));
}

TEST_CASE_FIXTURE(Desk, "a weak device works only when it is alone or pinned") {
  set_weights(rules.weights, "executer:idleness=1");
  reading.owner_cores = 8;
  CHECK(after(0s).slots == 0);
  circumstances.alone = true;
  CHECK(after(0s).slots == 1);
  circumstances.alone = false;
  rules.pinned["executer"] = true;
  chooser.reset();
  CHECK(after(0s).slots == 1);
}

TEST_CASE_FIXTURE(Desk, "only a discharging battery pauses work, and the reason is given") {
  reading.battery = {.charge = 0.05};
  CHECK(after(0s).paused.empty());
  reading.battery = {.discharging = true, .charge = 0.9};
  CHECK(after(0s).paused.starts_with("on battery"));
  CHECK(after(0s).roles.empty());
}

TEST_CASE_FIXTURE(Desk,
                  "with --on-battery it works until the charge is low, and does not flap there") {
  rules.on_battery = true;
  const auto works = [&](double charge) {
    reading.battery = {.discharging = true, .charge = charge};
    return after(1s).slots > 0;
  };
  CHECK(works(0.25));
  CHECK_FALSE(works(0.2));
  CHECK_FALSE(works(0.25));
  reading.battery->discharging = false;
  CHECK(after(1s).slots == 8);
}

TEST_CASE_FIXTURE(Desk, "it keeps to its hours, over midnight too") {
  rules.hours = Hours::parse("22:00-07:00");
  for (const auto& [minute, works] : {std::pair(21 * 60 + 59, false),
                                      {22 * 60, true},
                                      {0, true},
                                      {7 * 60 - 1, true},
                                      {7 * 60, false}}) {
    reading.minute_of_day = minute;
    CHECK(after(0s).paused.empty() == works);
  }
  for (const char* text : {"22-7", "25:00-07:00", "22:00", "22:60-23:00"})
    CHECK_THROWS_AS(Hours::parse(text), wire::BadInput);
}

TEST_CASE_FIXTURE(Desk, "it leaves the owner the cores that the owner uses") {
  reading.owner_cores = 3.1;
  CHECK(after(0s).slots == 5);
  reading.owner_cores = 2.4;
  CHECK(after(0s).slots == 5);
  reading.owner_cores = 0.1;
  CHECK(after(0s).slots == 8);
}

}  // namespace
}  // namespace skep::roles
