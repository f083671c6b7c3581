#pragma once

#include "client/shapes.hpp"

namespace skep::client {

/// On the root: a `Reputation` under the name of each device whose record is not clean.
inline const std::string kReputationsSpace = "skep.reputations";

/// A device's record is forgotten this long after it last changed.
inline constexpr wire::Duration kReputationLifetime = std::chrono::days(1);
/// No guest is trusted more than this.
inline constexpr double kGuestTrust = 0.75;
/// A device that is trusted less is kept from a job's last tasks.
inline constexpr double kReliableTrust = 0.6;

/// Counts of results. Each new result makes the older ones count a little less.
struct Reputation {
  SKEP_TYPE(reputation)
  double right = 0;
  /// Returned after the lease had lapsed, or lost with the device.
  double late = 0;
  double wrong = 0;
  SKEP_FIELDS(right, late, wrong)

  void add(const Reputation& news);
  /// From 0 to 1. It scales how many tasks the device holds at once.
  [[nodiscard]] double trust(bool guest) const;
  /// It gets no more work: a guest after one wrong result, and any other device after two.
  [[nodiscard]] bool barred(bool guest) const { return wrong > (guest ? 0.5 : 1.5); }
  [[nodiscard]] bool clean() const;
};

}  // namespace skep::client
