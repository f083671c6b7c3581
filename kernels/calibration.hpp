#pragma once

#include <memory>

#include "jobs/kind.hpp"

namespace skep::kernels {

/// Not a kind of job: executing it times each numerical library for a moment. The value maps each
/// kind to this core's speed at it, where 1 is a desktop core of about 2020.
std::unique_ptr<jobs::JobKind> make_calibration();

}  // namespace skep::kernels
