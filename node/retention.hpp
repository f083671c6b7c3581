#pragma once

#include "space/server.hpp"

namespace skep::node {

/// Release 0.1.0 started a job's 30 days when it ended. This stops that clock for each stored job
/// that has no `--keep` and is not known to have been fetched.
void keep_unfetched_jobs(space::Server& server);

}  // namespace skep::node
