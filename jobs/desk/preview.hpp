#pragma once

#include "jobs/desk/job_files.hpp"

namespace skep::jobs::desk {

/// A look at a job's answer, of bounded size however large that is. web/openapi.yaml has its forms.
/// It is nil while there is nothing to see. `scratch` is a folder in which to make another.
wire::Value preview(JobFiles& job, const std::string& scratch);

}  // namespace skep::jobs::desk
