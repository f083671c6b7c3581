#pragma once

#include "client/job_tuples.hpp"

namespace skep::client {

/// What the online devices offer a job.
Capacity capacity_for(const Patch& patch, std::vector<Presence> online);

}  // namespace skep::client
