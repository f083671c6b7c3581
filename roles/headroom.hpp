#pragma once

#include <algorithm>

namespace skep::roles {

/// Keeps tasks out of the owner's way where their low priority does not count. Nothing tells how
/// much more the owner's programs would use if they could. But they cannot be short while a core
/// stands idle, so tasks are paused just enough to leave a little of that.
class Headroom {
 public:
  /// Takes the cores that the owner used, and that stood idle, in the last second or so. Gives the
  /// share of their time that tasks may now run for.
  double share_after(double owner, double idle) {
    if (owner < kBusyOwner || idle >= kPlentyIdle)
      return share_ = std::min(share_ + 2 * kStep, 1.0);
    if (idle >= kSomeIdle) return share_ = std::min(share_ + kStep, kMostShare);
    return share_ = share_ > kMostShare ? kMostShare : std::max(share_ / 4, kLeastShare);
  }

 private:
  static constexpr double kBusyOwner = 0.25;
  static constexpr double kSomeIdle = 0.04;
  static constexpr double kPlentyIdle = 0.9;
  static constexpr double kStep = 0.2;
  static constexpr double kMostShare = 0.9;
  static constexpr double kLeastShare = 0.05;

  double share_ = 1;
};

}  // namespace skep::roles
