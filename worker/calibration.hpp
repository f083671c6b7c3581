#pragma once

#include "client/home.hpp"
#include "jobs/runner.hpp"

namespace skep::worker {

/// The name under which the numerical kernel program offers its calibration.
inline const std::string kCalibrationKind = "calibration";

/// One core's speed at each kind, where 1 is a desktop core of about 2020.
using Speeds = std::map<std::string, double>;

/// The speeds that the home has for this release and `machine`, or else fresh ones, which it then
/// keeps. It runs the loop while it measures. Empty if the kernel program cannot run.
Speeds calibrate(const client::Home& home, const std::string& machine, wire::AsioLoop& loop,
                 jobs::Runner& runner);

/// The geometric mean, or 1 of none.
double overall_speed(const Speeds& speeds);

}  // namespace skep::worker
