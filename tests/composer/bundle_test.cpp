// How the task conductor and the ledger cut a user's tasks into bundles, and take those apart.

#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "composer/conductor.hpp"
#include "composer/windows.hpp"

namespace skep::composer {
namespace {

namespace custom = jobs::custom;

/// A job of a user's kind, whose offers are answered in any order, some late and some twice.
struct UsersJob {
  /// How a call ends. Nothing is a crash.
  using Kernel = std::function<std::optional<custom::Ran>(const custom::Call&)>;

  explicit UsersJob(std::int64_t count, unsigned seed = 1) : random(seed) {
    ledger.take_over("composer");
    const client::Step split{.conducting = client::Conducting::tasks};
    Ledger::Round round;
    ledger.absorb({.result = {.stage = kSplitStage, .value = wire::to_value(split)}}, round);
    task_conductor().begin({order, capacity, "uid"}, {count}, round.split.value());
    ledger.apply(round.split.value());
    windows.update(ledger, round);
  }

  void run(const Kernel& kernel) {
    while (!ledger.ended()) {
      offer();
      REQUIRE(!offers.empty());
      most_on_offer = std::max(most_on_offer, offers.size());
      if (!oldest_first) std::ranges::shuffle(offers, random);
      Ledger::Round round;
      for (auto left = 1 + random() % 200; left > 0 && !offers.empty(); --left) {
        ledger.absorb(answer(offers.front(), kernel), round);
        if (random() % 10 != 0) offers.pop_front();
      }
      if (!round.results.empty()) compose(round);
      ledger.conclude({});
      windows.update(ledger, round);
      // A composer that takes over knows only the record.
      if (!oldest_first && random() % 20 == 0) (windows = {}).update(ledger, {});
    }
  }

  void offer() {
    while (const auto due = windows.next()) {
      const auto tasks =
          task_conductor().tasks(order, ledger.stage(due->stage)->stage, due->indexes);
      for (std::size_t i = 0; i < tasks.size(); ++i) {
        const TaskId id{due->stage, due->indexes[i]};
        offers.push_back({id.stage, id.index, ledger.trouble(id).generation, tasks[i]});
      }
      windows.offered(*due);
    }
  }

  /// An output is the number of results that it stands for.
  client::Report answer(const client::Offer& offer, const Kernel& kernel) {
    const auto call = wire::from_value<custom::Call>(offer.task.args);
    const bool composing = call.phase == custom::Phase::compose;
    if (composing) CHECK(offer.task.letters == std::ssize(letters));
    const std::optional<custom::Ran> ran = composing ? custom::Ran() : kernel(call);
    client::Report report{.generation = offer.generation,
                          .result = {.stage = offer.stage, .task = offer.index, .device = "a"}};
    if (ran) {
      report.result.value = wire::to_value(*ran);
      report.result.outputs = {
          wire::Piece::of(std::to_string(ran->tasks) +
                          std::string(bytes_each * static_cast<std::size_t>(ran->tasks), ' '))};
    } else {
      report.verdict = client::Verdict::crashed;
      report.result.failure = "it broke";
    }
    return report;
  }

  void compose(const Ledger::Round& round) {
    client::Step step = ledger.next_step();
    task_conductor().compose({order, capacity, "uid", ledger.record().stages}, round.results,
                             !round.ended.empty(), step);
    ledger.apply(step);
    for (const client::Letter& letter : step.letters)
      CHECK(letters.emplace(letter.rank, std::stol(letter.data.bytes.data)).second);
  }

  void expect_each_once(std::int64_t count) const {
    const client::Record& record = ledger.record();
    CHECK(record.state == client::JobState::done);
    CHECK(record.tasks.total == count + 1);
    CHECK(record.tasks.done == count + 1);
    CHECK(record.devices.at("a") == count + 1);
    std::int64_t next = 0;
    for (const auto& [first, results] : letters)
      REQUIRE(std::exchange(next, first + results) == first);
    CHECK(next == count);
  }

  client::Order order;
  client::Capacity capacity{.slots = 2};
  Ledger ledger;
  Windows windows;
  std::deque<client::Offer> offers;
  bool oldest_first = false;
  std::size_t most_on_offer = 0;
  std::size_t bytes_each = 0;
  /// How many results each has, by rank.
  std::map<std::int64_t, std::int64_t> letters;
  std::mt19937 random;
};

custom::Ran all_of(const custom::Call& call, double seconds_each) {
  const std::int64_t tasks = std::max<std::int64_t>(call.bundle, 1);
  return {tasks, seconds_each * static_cast<double>(tasks)};
}

bool holds(const custom::Call& call, std::int64_t index) {
  return index >= call.index && index < call.index + std::max<std::int64_t>(call.bundle, 1);
}

TEST_CASE("tasks of microseconds go out in bundles, and those of milliseconds never do") {
  UsersJob brief(20'000);
  brief.run([](const custom::Call& call) { return all_of(call, 1e-6); });
  brief.expect_each_once(20'000);
  CHECK(brief.letters.size() < 2000);

  UsersJob longer(5000);
  longer.run([](const custom::Call& call) { return all_of(call, 0.002); });
  longer.expect_each_once(5000);
  CHECK(longer.letters.size() == 5000);
}

TEST_CASE("bundles stop being made when the tasks grow long") {
  UsersJob job(40'000);
  std::int64_t last_bundle = 0;
  job.run([&](const custom::Call& call) {
    if (call.bundle > 0) last_bundle = std::max(last_bundle, call.index);
    return call.index < 5000 ? all_of(call, 1e-6) : custom::Ran{1, 0.1};
  });
  job.expect_each_once(40'000);
  CHECK(last_bundle > 5000);
  CHECK(last_bundle < 30'000);
}

TEST_CASE("tasks with large results go out in narrower bundles") {
  UsersJob job(5000);
  job.bytes_each = 16 << 10;
  std::int64_t widest = 0;
  job.run([&](const custom::Call& call) {
    widest = std::max(widest, call.bundle);
    return all_of(call, 1e-6);
  });
  job.expect_each_once(5000);
  CHECK(widest == 16);
}

TEST_CASE("tasks that are only just worth bundling do not flood the work-space") {
  UsersJob job(20'000);
  job.oldest_first = true;
  job.run([&](const custom::Call& call) {
    return all_of(call, std::exponential_distribution(1 / 1.33e-3)(job.random));
  });
  job.expect_each_once(20'000);
  CHECK(job.most_on_offer < 3000);
}

TEST_CASE("each task counts once, however its bundles crash or are cut short") {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    const std::int64_t count = 9000 + 137 * std::int64_t{seed};
    UsersJob job(count, seed);
    job.run([&](const custom::Call& call) -> std::optional<custom::Ran> {
      custom::Ran ran = all_of(call, call.index / 3000 % 2 == 0 ? 1e-6 : 5e-4);
      if (call.bundle == 0) return ran;
      if (job.random() % 16 == 0) return std::nullopt;
      if (job.random() % 4 == 0)
        ran.tasks = std::uniform_int_distribution<std::int64_t>(1, call.bundle)(job.random);
      return ran;
    });
    job.expect_each_once(count);
  }
}

TEST_CASE("a task that crashes in a bundle still has its three tries, and is named") {
  UsersJob job(20'000);
  bool was_bundled = false;
  job.run([&](const custom::Call& call) -> std::optional<custom::Ran> {
    if (!holds(call, 7777)) return all_of(call, 1e-6);
    was_bundled = was_bundled || call.bundle > 0;
    return std::nullopt;
  });
  CHECK(was_bundled);
  CHECK(job.ledger.record().reason.starts_with("the task with index 7777 failed 3 times"));
}

}  // namespace
}  // namespace skep::composer
