// Runs whole grids through seeded faults, on the classes that ship. docs/reliability.md has the
// method.

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "tests/storm/faults.hpp"
#include "tests/storm/owner.hpp"
#include "tests/storm/takers.hpp"
#include "tests/storm/witness.hpp"
#include "wire/log.hpp"

namespace skep::storm {
namespace {

constexpr std::string_view kUsage = R"(Usage: storm [--trace | --twice] FIRST [LAST]

Runs these seeds. --trace prints what happens, and what the servers have stored if a seed fails.
--twice checks that each seed replays.
)";
/// Real seconds, after which a seed is taken to be spinning.
constexpr unsigned kLongestSeed = 280;

using Counts = std::map<std::string, std::int64_t>;

/// For the signal handler.
std::string last_words;

void report_signal(int number) {
  if (write(STDOUT_FILENO, last_words.data(), last_words.size()) < 0) _exit(1);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

/// Returns a digest of all its messages.
std::uint64_t run(std::uint64_t seed, bool tracing, Counts& counts) {
  World world(seed, tracing, counts);
  wire::ManualLoop& loop = world.grid.loop();
  auto takers = std::make_unique<Takers>(world);
  auto owner = std::make_unique<Owner>(world);
  // Declared last, so that it sees nothing of what the clients do as a violation unwinds them.
  Witness witness(world);
  loop.run_for(world.up_to(8s));

  Faults faults(world, 15s + world.up_to(45s), [&] { owner->kill(); });
  const wire::Instant limit = world.now() + 30min;
  while (!faults.over()) {
    if (world.now() > limit) world.violated("a device never stops");
    owner->act();
    loop.run_for(world.up_to(3s));
  }

  world.note("grid healed");
  takers->wind_down();
  owner->collect();
  if (!loop.run_until([&] { return takers->settled(); }, 1min))
    world.violated(
        fmt::format("tuple {} was acknowledged, and nobody can take it", takers->first_owed()));
  witness.expect_no_leftovers();
  if (world.one_in(4)) {
    takers.reset();
    owner.reset();
    // The root has no need of its device to sweep, and the hours pass far faster without any.
    for (World::Machine& machine : world.machines) world.grid.crash_device(machine.name);
    loop.run_for(2h + 1min);
    witness.expect_no_stray_blobs();
  }
  return world.digest;
}

bool passes(std::uint64_t seed, std::string_view mode, Counts& counts) {
  last_words = fmt::format("seed {} crashed or hung\n", seed);
  alarm(kLongestSeed);
  try {
    const std::uint64_t digest = run(seed, mode == "--trace", counts);
    if (mode == "--twice" && run(seed, false, counts) != digest)
      throw Violation{"it does not replay"};
    return true;
  } catch (const Violation& violation) {
    fmt::print("seed {}: {}\n", seed, violation.what);
  } catch (const std::exception& error) {
    fmt::print("seed {}: it threw: {}\n", seed, error.what());
  }
  std::fflush(stdout);
  return false;
}

int run_seeds(std::vector<std::string> words) {
  const std::string mode = !words.empty() && words.front().starts_with("--") ? words.front() : "";
  if (!mode.empty()) words.erase(words.begin());
  if (words.empty() || words.size() > 2 ||
      (!mode.empty() && mode != "--trace" && mode != "--twice"))
    throw wire::BadInput(std::string(kUsage));
  const std::int64_t first = wire::parse_integer(words.front(), 0, INT32_MAX);
  const std::int64_t last = wire::parse_integer(words.back(), first, INT32_MAX);
  if (mode == "--trace") wire::start_logging();
  for (const int fatal : {SIGSEGV, SIGABRT, SIGALRM}) std::signal(fatal, report_signal);

  Counts counts;
  std::int64_t failures = 0;
  for (std::int64_t seed = first; seed <= last; ++seed)
    failures += std::int64_t{!passes(static_cast<std::uint64_t>(seed), mode, counts)};
  for (const auto& [event, count] : counts) fmt::print("{:>10}  {}\n", count, event);
  fmt::print("{} of {} seeds failed\n", failures, last - first + 1);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace skep::storm

int main(int argc, char** argv) {
  try {
    return skep::storm::run_seeds({argv + 1, argv + argc});
  } catch (const skep::wire::BadInput& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
