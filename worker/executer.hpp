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
    /// Told when a patch appears where there was none.
    std::function<void()> job_started;
    /// As `Slots::Events::no_room`.
    std::function<void()> no_room;
  };

  /// The root must have answered once, so that the device knows its name.
  Executer(const Attempt::Services& services, Logbook& logbook, const Settings& settings);

  /// Takes tasks from these servers' work-spaces, and gives up those of any other.
  void serve(const std::vector<wire::ServerId>& servers);
  /// Call it whenever a link goes up or down.
  void links_changed();
  /// This device's place in the grid.
  struct Locality {
    std::string cluster;
    /// The servers in its cluster, whose tasks it always takes directly.
    std::set<wire::ServerId> near;
    std::optional<wire::ServerId> coordinator;
    std::int64_t appointment = 0;
    bool operator==(const Locality&) const = default;
  };
  /// Distant servers' tasks come through the coordinator, for as long as it answers under that
  /// appointment. Call it again whenever a link goes up or down.
  void set_locality(const Locality& locality);
  /// It claims nothing until this is called. `trust`, from its reputation, scales the slots.
  void allow(std::int64_t slots, double trust);
  /// One of its programs has been rebuilt.
  void set_abilities(client::Abilities abilities);
  /// Gives back what is not finished, each task once it has saved its state.
  void hand_back() { slots_.hand_back(); }
  /// Claims no more, and hands back what is not finished. `done` is called once the results that
  /// were finished are safe.
  void stop(std::function<void()> done);

  [[nodiscard]] std::int64_t busy() const { return slots_.busy(); }
  [[nodiscard]] std::map<std::string, std::int64_t> running() const { return slots_.running(); }
  [[nodiscard]] std::int64_t taken() const { return slots_.taken(); }
  [[nodiscard]] bool sees_a_job() const {
    return std::ranges::any_of(spaces_,
                               [](const auto& space) { return !space.second.patches.empty(); });
  }
  [[nodiscard]] bool idle() const { return slots_.idle(); }

 private:
  /// One server's work-space.
  struct WorkSpace {
    client::Handle mirror;
    /// Its own, and then any that it relays for this device.
    std::vector<Sighting> patches;
    client::Handle claim;
  };

  void see_patches(wire::ServerId server, const client::Entries& entries);
  void see_relayed(const client::Entries& entries);
  void leave_relay();
  /// Gives up what belongs to ended runs and stages, and looks again.
  void tidy(wire::ServerId server, const std::vector<Sighting>& before);
  [[nodiscard]] std::vector<Sighting> sightings_in(const client::Entries& entries) const;
  /// Null if it is not there, or this device cannot work on it.
  [[nodiscard]] std::shared_ptr<const client::Patch> open_patch(
      wire::ServerId server, const std::string& task_space) const;
  [[nodiscard]] bool can_work_on(const client::Patch& patch) const;
  /// Tells the forager what this device can work on now, and plans.
  void look_again();
  void plan_soon();
  void plan();
  void claim(const Forager::Claim& claim);
  [[nodiscard]] client::Handle keep(wire::ServerId server, wire::ClaimId claim);
  void regain(const client::Run& run, const wire::Granted& granted);
  void take(wire::ServerId server, const wire::Granted& granted);
  void inspect(const client::Patch& patch);
  void leave_out(const client::Run& run);
  [[nodiscard]] bool guest() const { return grid_.root().welcome().guest; }
  /// Guests and pilots neither hear nor write adverts, and run no spare copies.
  [[nodiscard]] bool is_trusted() const { return !guest() && !grid_.root().welcome().pilot; }

  client::Grid& grid_;
  History& history_;
  Settings settings_;
  Forager forager_;
  std::map<wire::ServerId, WorkSpace> spaces_;
  /// Runs that this device will not touch again, while their patches last.
  std::set<std::string> left_out_;
  /// Runs that wait in the ready queue.
  std::set<std::string> unready_;
  Locality locality_;
  client::Handle relay_mirror_;
  bool relay_open_ = false;
  /// The server whose round trip matters now.
  wire::ServerId furthest_;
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
