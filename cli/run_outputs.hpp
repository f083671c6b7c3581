#pragma once

// What this device remembers about where `skep run` has put files. It is kept in the home's
// `outputs/`, and losing it loses nothing else.

#include <string>

#include "client/job.hpp"

namespace skep::cli {

/// The folder with a `jobs::run::Deliveries` for each output folder.
std::string delivery_records();

/// Notes that the job's files go to `folder`. A failure is ignored.
void remember_output(const client::JobStatus& job, const std::string& folder);
/// That folder's absolute path, or nothing.
std::string remembered_output(const client::JobStatus& job);
void forget_output(const std::string& job_id);

}  // namespace skep::cli
