// Usage: bench_matching TUPLES WAITERS
//
// Prints the seconds of one take and put in an engine that holds that many tuples, and that many
// takers who wait for others. There is no socket or disk, whose time would hide that of matching.

#include <iostream>
#include <random>

#include "space/engine.hpp"

namespace {

using namespace skep;

class Hive {
 public:
  Hive() {
    engine_.start({});
    engine_.apply({.changes = {wire::MakeSpace{"bench"}}});
  }

  void put(const char* name, std::int64_t number) {
    engine_.apply({.changes = {wire::Put{.space = "bench", .tuple = {name, number, 0.5}}}});
  }

  void ask(const char* name, std::int64_t number) {
    engine_.claim(
        {wire::SessionId{1}, wire::RequestId{++requests_}}, "device",
        {.spaces = {"bench"}, .match = {wire::Value(name), wire::Value(number), wire::Any{}}});
  }

  /// The one claim that has been granted, which must be of `number`.
  void complete(std::int64_t number) {
    const std::vector<space::Engine::Answer> answers = engine_.take_answers();
    const auto& granted = std::get<wire::Granted>(answers.at(0).body);
    if (answers.size() != 1 || granted.entries.at(0).tuple.at(1) != number)
      throw std::runtime_error("the wrong tuple matched");
    engine_.apply({.changes = {wire::Complete{granted.claim}}});
  }

 private:
  space::Journal journal_{false};
  space::Engine engine_{journal_};
  std::int64_t requests_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  constexpr int kTurns = 200'000;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::int64_t tuples = std::stol(words.at(0));
  const std::int64_t waiters = std::stol(words.at(1));
  Hive hive;
  for (std::int64_t number = 0; number < tuples; ++number) hive.put("stored", number);
  for (std::int64_t number = 0; number < waiters; ++number) hive.ask("awaited", number);

  std::mt19937_64 random(std::random_device{}());
  std::uniform_int_distribution<std::int64_t> pick(0, (waiters > 0 ? waiters : tuples) - 1);
  const auto start = std::chrono::steady_clock::now();
  for (int turn = 0; turn < kTurns; ++turn) {
    const std::int64_t number = pick(random);
    waiters > 0 ? hive.put("awaited", number) : hive.ask("stored", number);
    hive.complete(number);
    waiters > 0 ? hive.ask("awaited", number) : hive.put("stored", number);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::cout << took.count() / kTurns << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
