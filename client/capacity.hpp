#pragma once

#include "client/job_tuples.hpp"

namespace skep::client {

/// What the online devices offer a job.
Capacity capacity_for(const Patch& patch, std::vector<Presence> online);

/// A report is fresher than a presence.
void revise_speed(Capacity& capacity, const std::string& device, double speed);

}  // namespace skep::client
