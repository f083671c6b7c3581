#pragma once

// What the array kinds' splits have in common.

#include <string>

#include "jobs/planner.hpp"

namespace skep::jobs {

/// Whether the job's record has room to name the outputs of a stage, for the next one to read.
bool record_holds(std::int64_t outputs, std::int64_t bytes_each);

/// What decided that a stage has `tasks` tasks: the planner, or else the devices' memory.
std::string split_reason(std::int64_t tasks, const Split& planned);

/// For a job that no split can fit into the devices' memory.
[[noreturn]] void throw_too_large(const client::Capacity& capacity);

}  // namespace skep::jobs
