#pragma once

#include <memory>
#include <skep/kind.hpp>

#include "jobs/kind.hpp"

namespace skep {

/// A user's kind as a runner calls it.
std::shared_ptr<jobs::JobKind> job_kind_of(const Kind& kind);

}  // namespace skep
