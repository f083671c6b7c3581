#pragma once

#include <deque>

#include "composer/tremble.hpp"
#include "sim/arm.hpp"
#include "sim/calendar.hpp"
#include "sim/chance.hpp"
#include "sim/scenario.hpp"
#include "space/engine.hpp"

namespace skep::sim {

class Bee;

/// One run of one setting: its work-spaces, each a real engine, and its jobs and their composers.
///
/// The messages are those of a real grid, and take as many round trips, but are never encoded.
/// That makes it a hundred times faster than a `MemoryGrid`, against which a test checks it.
class Hive {
 public:
  struct Job {
    std::size_t id = 0;
    Arrival arrival;
    std::shared_ptr<const client::Patch> patch;
    std::string task_space;
    wire::Instant opened;
    wire::Instant told;
    client::Cost cost;
    /// For each task: its true work, whether a result is in, and whether it has a spare copy.
    std::vector<double> work;
    std::vector<bool> reported;
    std::vector<bool> spared;
    std::int64_t uncomposed = 0;
    std::int64_t left = 0;
    /// Of the worker that composes it, if that is not the root.
    std::optional<std::size_t> helper;
    bool composing = false;
    /// From posting until the client knows that it is done.
    std::optional<double> turnaround;
  };

  /// A task, as a worker holds it.
  struct Task {
    Job* job = nullptr;
    std::int64_t stage = 0;
    std::int64_t index = 0;
    wire::ClaimId claim{};
    wire::TupleId tuple{};
  };

  Hive(const Setting& given, const Arm& chosen, const std::vector<Arrival>& arrivals,
       std::uint64_t seed);
  ~Hive();

  /// Each job's turnaround. Throws `wire::BadInput` if jobs come faster than they end.
  std::vector<double> run();

  // What the workers use.
  Calendar calendar;
  const Setting& setting;
  const Arm& arm;
  Chance chance;

  [[nodiscard]] wire::Duration lease() const;
  /// Runs `action` on the other side of a worker's link.
  void send(Calendar::Action action) { calendar.after(one_way_, std::move(action)); }
  /// Runs `request` on a work-space, and sends the answers that follow.
  void use_space(std::size_t space, const std::function<void(space::Engine&)>& request);
  [[nodiscard]] Task task_of(const wire::Entry& entry, wire::ClaimId claim);
  Job& job_of(const client::Run& run) { return jobs_[static_cast<std::size_t>(run.round)]; }
  void report(const Task& task);
  void advertise(const worker::Forager::Dance& dance);

 private:
  struct WorkSpace {
    space::Journal journal{false};
    space::Engine engine{journal};
    std::vector<Job*> jobs;
    /// Posted, and not yet taken up by a composer.
    std::deque<Job*> backlog;
    std::int64_t revision = 0;
    std::shared_ptr<const std::vector<worker::Sighting>> patches;
    /// The workers that are waiting for the patches to change.
    std::vector<Bee*> watchers;
  };
  struct Composer {
    composer::Tremble tremble;
    std::deque<std::pair<Job*, wire::Instant>> waiting;
    std::ptrdiff_t calls = 0;
  };

  // In hive.cpp.
  void post(Job& job);
  void open_backlog(std::size_t number);
  void split(Job& job);
  void offer(Job& job, std::int64_t stage, std::int64_t tasks);
  void finish(Job& job);
  [[nodiscard]] std::vector<client::Pace> crew();
  void tell(Job& job, client::Patch patch);
  void patches_changed(std::size_t space);
  void show_patches(std::size_t space, Bee& bee);
  void show_adverts();
  void tick();

  // In hive_composing.cpp.
  Composer& composer_of(std::optional<std::size_t> helper) {
    return composers_[helper ? *helper + 1 : 0];
  }
  void compose_soon(Job& job);
  void start_calls(std::optional<std::size_t> helper);
  void composed(Job& job, std::int64_t results);
  void call_for_help();
  void review_help(Job& job, std::size_t helper);

  wire::Duration one_way_;
  std::deque<Job> jobs_;
  std::size_t unfinished_;
  std::deque<WorkSpace> spaces_;
  std::vector<std::unique_ptr<Bee>> bees_;
  std::vector<Composer> composers_;
  std::map<std::string, std::pair<double, wire::Instant>> adverts_;
};

}  // namespace skep::sim
