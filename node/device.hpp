#pragma once

#include <map>

#include "client/cache_keeper.hpp"
#include "composer/composer.hpp"
#include "node/beacon.hpp"
#include "node/neighbourhood.hpp"
#include "roles/chooser.hpp"
#include "worker/executer.hpp"

namespace skep::node {

/// A device's roles, on whatever links, stores and runner it is given. The same class is a worker,
/// a server's own hands, a private grid's, and a simulated device.
class Device {
 public:
  struct Parts {
    client::Grid::Options grid;
    space::BlobStore& cache;
    client::Blobs::Local local;
    jobs::Runner& runner;
    worker::Logbook& logbook;
    /// Read every second. Without one, nothing about the device ever changes.
    roles::Probe* probe = nullptr;
  };

  struct Profile {
    /// The roles that it has whatever its score, unless `rules` is given.
    std::vector<client::Role> roles;
    client::Abilities abilities;
    client::BlobCache::Limits cache;
    wire::Duration lease = std::chrono::seconds(10);
    bool checks = true;
    std::optional<roles::Rules> rules;
    /// From calibration.
    client::Performance performance;
    /// A task that needs more memory than this is left to other devices.
    std::optional<std::int64_t> memory_cap;
    /// What new jobs may put here, while it has the role of a space.
    bool hosts_work = false;
    bool hosts_results = false;
    Neighbourhood::Settings place;
  };

  struct Events {
    /// The grid knows that this device is there. It is called once.
    std::function<void()> ready;
    /// It cannot go on: the grid has turned it away, or its home is a copy of a running one's.
    std::function<void(const wire::Error&)> refused;
    /// The owner's pause, or its end, has taken effect.
    std::function<void(bool paused)> obeyed;
  };

  Device(wire::Loop& loop, Parts parts, Profile profile, Events events = {});

  /// Saves and hands back its tasks and jobs, and signs off. `done` comes within some seconds,
  /// whether or not the grid can be reached.
  void stop(std::function<void()> done);

  /// The program of these kinds has been rebuilt.
  void note_builds(const std::map<std::string, client::Build>& builds);

  /// Nothing while it has a task, and otherwise how many it has had.
  [[nodiscard]] std::optional<std::int64_t> rest() const {
    if (!executer_) return 0;
    return executer_->idle() ? std::optional(executer_->taken()) : std::nullopt;
  }

  /// A guest or a pilot has no other role.
  [[nodiscard]] bool only_executes() { return guest() || grid_.root().welcome().pilot; }

  client::Grid& grid() { return grid_; }
  client::Blobs& blobs() { return blobs_; }

 private:
  client::Grid::Options with_events(client::Grid::Options options);
  void on_link(std::string_view why);
  void start();
  void watch_reputation(wire::TupleId seen);
  void serve_all();
  void relocate();
  void follow_links();

  /// Reads the probe, and acts on it.
  void look();
  void review();
  void adopt(const roles::Choice& choice);
  void find_out_if_alone();
  [[nodiscard]] client::Presence describe();
  [[nodiscard]] bool guest() { return grid_.root().welcome().guest; }

  jobs::Runner& runner_;
  worker::Logbook& logbook_;
  roles::Probe* probe_;
  Profile profile_;
  Events events_;
  client::Grid grid_;
  client::Blobs blobs_;
  std::map<wire::ServerId, client::CacheKeeper> keepers_;
  Beacon beacon_;

  roles::Chooser chooser_;
  roles::Reading reading_;
  roles::Choice choice_;
  client::Reputation reputation_;
  bool alone_ = true;

  worker::History history_;
  std::unique_ptr<worker::Executer> executer_;
  std::unique_ptr<composer::Composer> composer_;
  /// A device that only executes has none.
  std::optional<Neighbourhood> neighbourhood_;

  bool started_ = false;
  /// It knows its reputation, and has taken up its roles.
  bool acting_ = false;
  bool stopping_ = false;
  std::function<void()> stopped_;
  client::Handle reputation_watch_;
  client::Handle census_;
  wire::Timer timer_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::node
