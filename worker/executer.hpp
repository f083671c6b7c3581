#pragma once

#include <set>

#include "worker/slots.hpp"

namespace skep::worker {

/// The executer's role: it watches the work-spaces' patches, and claims the tasks that its policy
/// asks for. When idle it waits on the spaces; it never polls.
class Executer {
 public:
  struct Settings {
    client::Abilities abilities;
    wire::Duration lease = std::chrono::seconds(10);
    std::optional<std::int64_t> memory_cap;
  };

  /// The root must have answered once, so that the device knows its name.
  Executer(const Attempt::Services& services, Policy& policy, Logbook& logbook,
           const Settings& settings);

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
  struct Field {
    client::Handle mirror;
    /// Oldest first.
    std::vector<client::Patch> patches;
    /// The claim that waits there, and the spaces that it names.
    client::Handle claim;
    std::set<std::string> claim_spaces;
  };

  void see_patches(wire::ServerId server, const client::Entries& entries);
  [[nodiscard]] bool can_work_on(const client::Patch& patch) const;
  void plan_soon();
  void plan();
  void claim(wire::ServerId server, std::vector<std::string> spaces, std::int64_t tasks);
  void take(wire::ServerId server, const wire::Granted& granted);
  void leave_out(const client::Run& run);
  void clear_away(const client::Run& run);

  client::Grid& grid_;
  Policy& policy_;
  Settings settings_;
  std::map<wire::ServerId, Field> fields_;
  /// Runs that this device will not touch again, while their patches last.
  std::set<std::string> left_out_;
  std::int64_t allowed_ = 0;
  double trust_ = 1;
  bool plan_posted_ = false;
  bool stopping_ = false;
  std::function<void()> stopped_;
  wire::Lifetime lifetime_;
  Slots slots_;
};

}  // namespace skep::worker
