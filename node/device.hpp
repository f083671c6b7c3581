#pragma once

#include "composer/composer.hpp"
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
  };

  struct Profile {
    std::vector<client::Role> roles;
    client::Abilities abilities;
    client::BlobCache::Limits cache;
    wire::Duration lease = std::chrono::seconds(10);
    bool checks = true;
  };

  struct Events {
    /// The grid knows that this device is there. It is called once.
    std::function<void()> ready;
    /// The grid has turned it away for good.
    std::function<void(const wire::Error&)> refused;
  };

  Device(wire::Loop& loop, Parts parts, Profile profile, Events events = {});

  /// Hands its tasks and jobs back and signs off. `done` comes within a few seconds, whether or
  /// not the grid can be reached.
  void stop(std::function<void()> done);

  client::Grid& grid() { return grid_; }
  client::Blobs& blobs() { return blobs_; }

 private:
  client::Grid::Options with_events(client::Grid::Options options);
  void on_link(std::string_view why);
  void take_up_roles();
  void announce();

  jobs::Runner& runner_;
  worker::Logbook& logbook_;
  Profile profile_;
  Events events_;
  client::Grid grid_;
  client::Blobs blobs_;
  std::unique_ptr<worker::Policy> policy_;
  std::unique_ptr<worker::Executer> executer_;
  std::unique_ptr<composer::Composer> composer_;

  bool started_ = false;
  bool stopping_ = false;
  std::function<void()> stopped_;
  client::Handle announcement_;
  wire::Timer timer_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::node
