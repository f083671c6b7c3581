#pragma once

#include <random>

#include "sim/memory_grid.hpp"
#include "tests/storm/processes.hpp"

namespace skep::storm {

using namespace std::chrono_literals;

/// A guarantee did not hold. It is no `std::exception`, so that no part of the grid can catch it.
struct Violation {
  std::string what;
};

/// One seed's grid: its machines, the links between them, and its only source of chance.
class World {
 public:
  struct Machine {
    std::string name;
    node::Device::Profile profile;
    bool server = false;
    /// At the second site, 50 ms from the root.
    bool distant = false;
    bool running = false;
    Processes::Traits traits;
    /// Valid while it is running.
    Processes* processes = nullptr;
  };

  /// `counts` gathers what has happened, by name, over all seeds.
  World(std::uint64_t seed, bool tracing, std::map<std::string, std::int64_t>& counts);
  ~World() { grid.set_weather({}); }

  void start(Machine& machine);
  void crash(Machine& machine);
  /// Whether every command fails on the machine of that name.
  [[nodiscard]] bool is_broken(const std::string& name) const;

  std::int64_t below(std::int64_t bound) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(bound));
  }
  bool one_in(std::int64_t cases) { return below(cases) == 0; }
  wire::Duration up_to(wire::Duration most) { return wire::Duration(below(most.count())); }
  wire::Instant now() { return grid.loop().now(); }

  /// Runs `action` after `delay`, whatever becomes of any machine.
  void after(wire::Duration delay, std::function<void()> action);
  /// Counts an event, and prints it if the seed is being traced.
  void note(const std::string& event, std::string_view detail = {});
  /// Throws `Violation`.
  [[noreturn]] void violated(const std::string& what);

  /// The salts of the jobs whose first task crashes.
  std::set<std::int64_t> poisoned;
  /// Those that have ever been poisoned, by job id.
  std::set<std::string> ever_poisoned;
  /// The machines whose disks have been full.
  std::set<std::string> ever_full;
  /// In some seeds the servers' blobs rot too, and not only the caches. The only copy of a job's
  /// data may then be lost, which fails the job.
  bool blobs_rot = false;
  /// While it is set, messages are lost, repeated and delayed.
  bool rough = false;
  /// Each is two sides that cannot hear each other, or with `one_way` only the second the first.
  struct Partition {
    std::set<wire::PublicKey> side;
    bool one_way = false;
  };
  std::map<std::int64_t, Partition> partitions;
  /// Of every message and its time, to show that a seed replays.
  std::uint64_t digest = 0;

  sim::MemoryGrid grid;
  std::deque<Machine> machines;

 private:
  void lay_out();
  std::vector<wire::Duration> weather(const wire::MemoryNetwork::Passage& passage);

  std::mt19937_64 random_;
  bool tracing_;
  std::map<std::string, std::int64_t>& counts_;
  std::set<wire::PublicKey> distant_;
  std::int64_t loss_percent_ = 0;
  wire::Duration task_time_{};
  std::map<std::int64_t, wire::Timer> timers_;
  std::int64_t serial_ = 0;
};

}  // namespace skep::storm
