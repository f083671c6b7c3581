#pragma once

#include "tests/storm/world.hpp"

namespace skep::storm {

/// Strikes the world's machines and links at random. Faults overlap, and each ends by itself.
class Faults {
 public:
  /// `kill_owner` ends the process of the client that posts the jobs.
  Faults(World& world, wire::Duration duration, std::function<void()> kill_owner);

  /// No more are coming, and all have ended.
  [[nodiscard]] bool over() const { return !striking_ && open_ == 0; }

 private:
  void strike();
  void strike(World::Machine& machine);
  void stop(World::Machine& machine);
  void signal_tree(World::Machine& machine);
  /// Flips a byte in each of some of the store's blobs.
  void rot(space::BlobStore& store, const std::string& event, const std::string& name);
  void cut_power(World::Machine& machine);
  void partition();
  void restart_later(World::Machine& machine);
  /// A fault that lasts until `end` is called, after `time`.
  void lasting(wire::Duration time, std::function<void()> end);
  wire::Duration outage() { return world_.up_to(world_.one_in(3) ? 25s : 1s); }

  World& world_;
  std::function<void()> kill_owner_;
  wire::Instant until_;
  wire::Duration interval_;
  bool striking_ = true;
  int open_ = 0;
  /// Machines that are on their way down, or are down.
  std::set<std::string> busy_;
};

}  // namespace skep::storm
