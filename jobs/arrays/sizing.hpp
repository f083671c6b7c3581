#pragma once

// What the array kinds' splits have in common.

#include <string>

#include "client/work.hpp"

namespace skep::jobs {

/// How many tasks suit a stage that would take one slot about `seconds`, whatever memory allows.
std::int64_t wanted_tasks(double seconds, const client::Capacity& capacity);

/// Whether the job's record has room to name the outputs of a stage, for the next one to read.
bool record_holds(std::int64_t outputs, std::int64_t bytes_each);

/// What decided that a stage has `tasks` tasks, as words that follow a summary of the split.
std::string split_reason(std::int64_t tasks, double seconds, const client::Capacity& capacity);

/// For a job that no split can fit into the devices' memory.
[[noreturn]] void throw_too_large(const client::Capacity& capacity);

}  // namespace skep::jobs
