#pragma once

#include <set>

#include "client/listing.hpp"
#include "worker/forager.hpp"
#include "worker/slots.hpp"

namespace skep::worker {

/// The executer's role: it shows its forager the work-spaces' patches and adverts, and makes the
/// moves that the forager decides on. When idle it waits on the spaces; it never polls.
class Executer {
 public:
  struct Settings {
    client::Abilities abilities;
    wire::Duration lease = std::chrono::seconds(10);
    std::optional<std::int64_t> memory_cap;
  };

  /// The root must have answered once, so that the device knows its name.
  Executer(const Attempt::Services& services, Logbook& logbook, const Settings& settings);

  /// Takes tasks from this server's work-space too.
  void serve(wire::ServerId server);
  /// It claims nothing until this is called. `trust`, from its reputation, scales the slots.
  void allow(std::int64_t slots, double trust);
  /// Gives back what is not finished, each task once it has saved its state.
  void hand_back() { slots_.hand_back(); }
  /// Claims no more, and hands back what is not finished. `done` is called once the results that
  /// were finished are safe.
  void stop(std::function<void()> done);

  [[nodiscard]] std::int64_t busy() const { return slots_.busy(); }
  [[nodiscard]] bool idle() const { return slots_.idle(); }

 private:
  /// One server's work-space.
  struct WorkSpace {
    client::Handle mirror;
    std::vector<Sighting> patches;
    client::Handle claim;
  };

  void see_patches(wire::ServerId server, const client::Entries& entries);
  /// Null if it is not there, or this device cannot work on it.
  [[nodiscard]] std::shared_ptr<const client::Patch> open_patch(
      wire::ServerId server, const std::string& task_space) const;
  [[nodiscard]] bool can_work_on(const client::Patch& patch) const;
  /// Tells the forager what this device can work on now, and plans.
  void look_again();
  void plan_soon();
  void plan();
  void claim(const Forager::Claim& claim);
  void take(wire::ServerId server, const wire::Granted& granted);
  void inspect(const client::Patch& patch);
  void leave_out(const client::Run& run);
  [[nodiscard]] bool guest() const { return grid_.root().welcome().guest; }

  client::Grid& grid_;
  History& history_;
  Settings settings_;
  Forager forager_;
  std::map<wire::ServerId, WorkSpace> spaces_;
  /// Runs that this device will not touch again, while their patches last.
  std::set<std::string> left_out_;
  std::int64_t allowed_ = 0;
  double trust_ = 1;
  bool plan_posted_ = false;
  bool stopping_ = false;
  std::function<void()> stopped_;
  client::Handle adverts_;
  client::Handle inspection_;
  wire::Timer next_plan_;
  wire::Lifetime lifetime_;
  Slots slots_;
};

}  // namespace skep::worker
