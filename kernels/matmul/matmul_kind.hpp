#pragma once

#include <memory>

#include "jobs/kind.hpp"

namespace skep::kernels {

/// The "matmul" kind. jobs/arrays/matmul.hpp is its front end.
std::unique_ptr<jobs::JobKind> make_matmul();

}  // namespace skep::kernels
