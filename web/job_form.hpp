#pragma once

#include "jobs/desk/submission.hpp"
#include "web/form.hpp"

namespace skep::web {

/// The body of `POST /api/v1/jobs`. Its keys are named for the command line's options.
jobs::desk::Submission read_submission(Form form);

}  // namespace skep::web
