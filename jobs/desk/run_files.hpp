#pragma once

// The files of a run job.

#include "jobs/desk/job_files.hpp"
#include "jobs/run/bundle.hpp"

namespace skep::jobs::desk {

/// Makes what job_files.hpp lists for the kind, within `folder`, and gives its path.
std::string make_run_file(JobFiles& job, const std::string& path, const std::string& folder);

/// Visits the result of each item that has one, in no particular order.
void visit_items(JobFiles& job, const std::function<void(client::Result&)>& visitor);
/// The files that an item has made.
std::vector<run::BundleEntry> files_of(JobFiles& job, const client::Result& result);
/// As `skep logs` prints them.
void print_logs(JobFiles& job, const TextSink& sink);

}  // namespace skep::jobs::desk
