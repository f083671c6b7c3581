#pragma once

#include "client/grid.hpp"

namespace skep::coordinator {

/// Measures a device's direct link to each server: when it first hears of one, at a job's start if
/// the figures are stale, every 15 minutes, and when a link in use drifts, fails or comes back.
class Prober {
 public:
  Prober(client::Grid& grid, std::optional<wire::ServerId> own_server,
         std::function<void()> changed)
      : grid_(grid), own_server_(own_server), changed_(std::move(changed)) {}

  /// Call it every few seconds, and when the directory or a link changes.
  void review();
  void job_started();
  /// By the server's name.
  [[nodiscard]] std::map<std::string, client::Proximity> links() const;

 private:
  class Sounding;
  struct Known {
    std::optional<client::Proximity> link;
    wire::Instant measured;
    wire::Instant due;
    int soundings = 0;
    client::Handle sounding;
  };

  [[nodiscard]] bool has_drifted(wire::ServerId server, const Known& known) const;
  void sound(wire::ServerId server, bool bandwidth);

  client::Grid& grid_;
  std::optional<wire::ServerId> own_server_;
  std::function<void()> changed_;
  std::map<wire::ServerId, Known> known_;
};

}  // namespace skep::coordinator
