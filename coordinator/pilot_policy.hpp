#pragma once

#include "client/job_tuples.hpp"

namespace skep::coordinator {

/// How many pilots a grid needs, and when to try again after a failure. It has no socket or clock.
class PilotPolicy {
 public:
  /// `pilot` is what each can run, as far as is known before one is online.
  PilotPolicy(std::int64_t most, client::Abilities pilot) : most_(most), pilot_(std::move(pilot)) {}

  /// Enough for the tasks that the other devices have no slot for. `pilots` are those that are
  /// online.
  std::int64_t wanted(std::span<const client::Patch> patches,
                      std::span<const client::Presence> others,
                      std::span<const client::Presence> pilots);

  [[nodiscard]] bool may_submit(wire::Instant now) const { return now >= resting_until_; }
  /// A submission has failed, or a pilot has ended without working. Gives the pause that follows.
  wire::Duration failed(wire::Instant now);
  void succeeded() { pause_ = {}; }

 private:
  std::int64_t most_;
  client::Abilities pilot_;
  /// A pilot has been online, so `pilot_` is all true.
  bool known_ = false;
  wire::Duration pause_{};
  wire::Instant resting_until_;
};

}  // namespace skep::coordinator
