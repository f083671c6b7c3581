#pragma once

#include <list>

#include "worker/attempt.hpp"
#include "worker/forager.hpp"
#include "worker/logbook.hpp"
#include "worker/reporter.hpp"

namespace skep::worker {

/// The tasks that an executer holds: it starts them in order as room allows, and reports them.
class Slots {
 public:
  struct Events {
    /// There is room for more, or a task has been seen through.
    std::function<void()> changed;

    /// This device lacks something that the run needs.
    std::function<void(const client::Run&)> unable;
    std::function<void(const client::Run&)> run_over;
    /// A task has run out of the disk that this device's own server is on.
    std::function<void()> no_room;
  };

  /// Reports whatever the logbook says that this device died under. It keeps the forager told of
  /// what is in hand.
  Slots(const Attempt::Services& services, client::Abilities abilities,
        std::optional<std::int64_t> memory_cap, Logbook& logbook, Forager& forager, Events events);

  /// How many of its slots it may fill. Tasks that are running are not disturbed.
  void allow(std::int64_t slots);

  [[nodiscard]] bool has(const client::Run& run, const client::Offer& offer) const;
  /// A task that is already here under a lapsed claim goes on under the new one. False if it is not
  /// here.
  bool regain(const client::Run& run, const client::Offer& offer, const Holding& holding);
  /// If it has to wait for a slot, its inputs are fetched meanwhile.
  void add(std::shared_ptr<const client::Patch> patch, client::Offer offer, bool resumable,
           Holding holding);
  /// These have not started.
  void give_back(const std::vector<HeldId>& tasks);
  /// Tasks of that claim which are not yet started are dropped. The others go on: the first result
  /// wins, even a late one.
  void claim_lost(wire::ServerId server, wire::ClaimId claim);

  /// A relay has gone. Its tasks that are computing go on, and report to `origin`, unless that is
  /// null.
  /// Returns their keys. They have no claims until they regain them.
  std::vector<std::string> bypass(const client::Run& relayed,
                                  const std::shared_ptr<const client::Patch>& origin);

  using Filter = std::function<bool(const client::Run& run, std::int64_t stage, bool started)>;
  /// Stops the chosen tasks at once, and gives them back.
  void drop(const Filter& chosen);
  /// Gives back all that is unfinished, each task once it has saved its state.
  void hand_back();
  /// The same, because the device is stopping. See `Attempt::disown`.
  void stop();
  /// The server of its inputs and results is out of reach, while other runs may be able to go on.
  [[nodiscard]] bool is_stranded(const client::Run& run) const;
  /// Gives back the tasks of such runs that would only keep a slot waiting.
  void release_stranded();

  [[nodiscard]] Hands hands() const;
  [[nodiscard]] std::int64_t busy() const { return used_slots_; }
  /// How many tasks are computing, by their job's id.
  [[nodiscard]] std::map<std::string, std::int64_t> running() const;
  /// How many tasks it has ever been given.
  [[nodiscard]] std::int64_t taken() const { return last_id_; }
  [[nodiscard]] bool idle() const { return tasks_.empty() && reporter_.idle(); }

 private:
  enum class Phase { queued, computing, uploading, reporting, gone };

  struct Task {
    std::string key;
    HeldId id{};
    std::shared_ptr<const client::Patch> patch;
    client::Offer offer;
    Holding holding;
    std::int64_t slots = 1;
    bool resumable = false;
    Phase phase = Phase::queued;
    wire::Instant started;
    client::Handle prefetch;
    std::unique_ptr<Attempt> attempt;
  };
  using Place = std::list<Task>::iterator;

  [[nodiscard]] bool is_backed_up() const;
  void start_queued();
  void start(Place task);
  void vacate(Task& task, Phase next);
  [[nodiscard]] bool should_wait_for_room(const Task& task);
  void report(Place task, Attempt::Finished finished);
  void keep_logs(Task& task);
  void release(Place task);
  void release_if(const std::function<bool(const Task&)>& chosen);
  void remove(Place task);
  void update_logbook();

  Attempt::Services services_;
  client::Abilities abilities_;
  std::optional<std::int64_t> memory_cap_;
  std::int64_t allowed_ = 0;
  Logbook& logbook_;
  Forager& forager_;
  Events events_;
  Reporter reporter_;

  std::list<Task> tasks_;
  std::map<std::string, Place> by_key_;
  std::deque<Place> queue_;
  std::int64_t last_id_ = 0;
  std::int64_t used_slots_ = 0;
  std::int64_t used_memory_ = 0;
  std::int64_t uploading_ = 0;
  std::int64_t reporting_ = 0;
  /// Of tasks that were dropped, until their logs are stored.
  std::list<std::unique_ptr<TaskNews>> last_words_;
  std::vector<wire::TupleId> logged_;
  /// How often each task has been given back to wait for room.
  std::map<std::string, int> cramped_;
  wire::Timer logbook_timer_;
};

}  // namespace skep::worker
