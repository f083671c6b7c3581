#pragma once

#include <map>
#include <memory>

#include "jobs/kind.hpp"

namespace skep::jobs {

using Kinds = std::map<std::string, std::shared_ptr<JobKind>>;

/// The whole of a kernel program's `main`: serves calls until the device that started it hangs up
/// or dies. Whatever it is doing then, it ends at once, with every process that it started.
/// `build` tells a user's program from others that have the same kinds.
int serve_kinds(const Kinds& kinds, const std::string& build = {});

}  // namespace skep::jobs
