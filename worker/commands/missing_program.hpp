#pragma once

// Why a command could not be found. The system says "no such file" for several causes, and only
// some of them are the device's.

#include <string>
#include <string_view>

#include "jobs/run/shapes.hpp"

namespace skep::worker {

/// The program that a shell or `env` has just said it cannot find, if that is how stderr ends.
std::string missing_program(std::string_view stderr_tail);

/// What the user has to change so that `program` is found from `folder`, or nothing if that is not
/// known. Throws `jobs::Unable` if it is this device that lacks something.
std::string explain_missing(const std::string& program, const jobs::run::CommandTask& task,
                            const std::string& folder);

/// The first line of a program that is named by a path, or nothing.
std::string first_line_of(const std::string& program, const std::string& folder);

}  // namespace skep::worker
