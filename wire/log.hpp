#pragma once

#include <string_view>

namespace skep::wire {

/// Lines on stderr, with the time. Nothing is logged until this is called, so a program that only
/// uses the library stays quiet. `SKEP_LOG=debug` or `SKEP_LOG=warn` changes how much.
void start_logging();

void log_debug(std::string_view line);
void log_info(std::string_view line);
void log_warning(std::string_view line);

}  // namespace skep::wire
