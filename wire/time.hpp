#pragma once

#include <algorithm>
#include <chrono>

namespace skep::wire {

using Duration = std::chrono::microseconds;

/// A moment on some steady clock, real or simulated. Instants never travel between devices.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Cut to some decades either way, so that a wild estimate overflows nothing.
inline Duration to_duration(double seconds) {
  constexpr double kMost = 1e9;
  return std::chrono::ceil<Duration>(
      std::chrono::duration<double>(seconds < kMost ? std::max(seconds, -kMost) : kMost));
}

}  // namespace skep::wire
