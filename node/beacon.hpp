#pragma once

#include "client/grid.hpp"
#include "client/grid_tuples.hpp"

namespace skep::node {

/// Keeps a device's presence up on the root.
///
/// A device that restarts takes its presence over at once. If another process keeps writing it
/// too, the home has been copied: the older one stays, and the younger is told to go.
class Beacon {
 public:
  struct Events {
    std::function<client::Presence()> describe;
    /// After each announcement that the root has taken.
    std::function<void()> heard;
    std::function<void()> cloned;
  };

  Beacon(client::Grid& grid, Events events)
      : grid_(grid), events_(std::move(events)), timer_(grid.loop()) {}

  /// Now, and every few seconds from then on.
  void announce();
  /// Withdraws the presence, if it is still this process's. Replies come in order, so by `done`
  /// everything sent to the root before is safe too.
  void sign_off(wire::Done<wire::Applied> done);

 private:
  void fall_silent();
  void look_at_rival();

  client::Grid& grid_;
  Events events_;
  /// Of the presence as this process last wrote or read it.
  std::optional<wire::TupleId> version_;
  bool profiled_ = false;
  bool told_of_clone_ = false;
  bool outranked_ = false;
  client::Handle request_;
  wire::Timer timer_;
};

}  // namespace skep::node
