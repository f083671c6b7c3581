#pragma once

#include <memory>

#include "jobs/kind.hpp"

namespace skep::kernels {

/// The "fft" kind. jobs/arrays/fft.hpp is its front end.
std::unique_ptr<jobs::JobKind> make_fft();

}  // namespace skep::kernels
