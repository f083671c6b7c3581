#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "sim/memory_grid.hpp"

namespace skep::test {

using namespace std::chrono_literals;

/// A job of two stages. Each task of the first adds 1 to every byte of its share of the input, and
/// is checked. Each task of the second adds up one of those outputs.
struct Toy {
  std::int64_t tasks = 4;
  /// Each task's share. By default it is too large to travel inside a tuple.
  std::int64_t bytes = wire::kInlineBytes + 1;
  std::int64_t window = 1024;
  bool tolerant = false;
  /// A failed task closes the first stage, and no second one opens.
  bool gives_up = false;
  /// What each task is said to take.
  double work = 0;
  SKEP_FIELDS(tasks, bytes, window, tolerant, gives_up, work)
};

/// One start of one task.
struct Start {
  std::string device;
  std::int64_t stage = 0;
  std::int64_t index = 0;
  wire::Instant at;
  /// The count of its job's tasks, by which jobs can be told apart.
  std::int64_t of = 0;

  [[nodiscard]] bool first_task() const { return stage == 1 && index == 0; }
};

enum class Fault { none, crash, unable, wrong, fail };

/// A simulated grid with a client, a composer named "composer", and a log of what its workers ran.
class ToyGrid {
 public:
  explicit ToyGrid(std::uint64_t seed = 1);
  /// Devices say goodbye as they go, when whatever the weather refers to has already gone.
  ~ToyGrid() { grid.set_weather({}); }

  void start_composer(const std::string& name);
  /// `speed` divides the time of its tasks. It is what the worker says of itself too.
  void start_worker(const std::string& name, std::int64_t slots = 1, double speed = 1);
  void start_worker(const std::string& name, const node::Device::Profile& profile);
  /// One whose roles follow what its probe reads.
  void start_worker(const std::string& name, roles::Probe& probe, const roles::Rules& rules = {});
  client::Job post(const Toy& toy = {}, const client::Terms& terms = {},
                   const std::string& id = {});

  /// Waits for the job, and demands the right answer, with each task composed and counted once.
  client::JobStatus expect_answer(const client::Job& job, const Toy& toy = {});
  /// Fails the test unless `done` comes to hold within `limit` of simulated time.
  void await(const std::function<bool()>& done, wire::Duration limit = 10min);
  void pass(wire::Duration time) { grid.loop().run_for(time); }
  wire::Instant now() { return grid.loop().now(); }
  /// The starts of the first task of the first stage.
  [[nodiscard]] std::vector<Start> first_task() const;

  std::vector<Start> starts;
  std::function<wire::Duration(const Start&)> time = [](const Start&) { return 1s; };
  std::function<Fault(const Start&)> fault = [](const Start&) { return Fault::none; };
  wire::Duration compose_time{};
  sim::MemoryGrid grid;
  client::Client client;

 private:
  jobs::CallTime timing_on(const std::string& name, double speed = 1);
};

}  // namespace skep::test
