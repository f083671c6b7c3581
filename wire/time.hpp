#pragma once

#include <chrono>

namespace skep::wire {

using Duration = std::chrono::microseconds;

/// A moment on some steady clock, real or simulated. Instants never travel between devices.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

}  // namespace skep::wire
