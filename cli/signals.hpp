#pragma once

// How a client command ends on Ctrl-C, SIGTERM or a hang-up.

#include <functional>
#include <memory>
#include <string>

namespace skep::cli {

/// Call it before any thread starts. From then on, a signal runs the innermost reaction, on a
/// thread of its own, and gives the program a few seconds to end by itself. With no reaction, or
/// on a second signal, the program ends at once. Either way it exits with 128 plus the signal.
void catch_signals();

/// The reaction lasts until the handle is dropped. If a signal has already come, it runs now.
[[nodiscard]] std::shared_ptr<void> react_to_signal(std::function<void(int signal)> reaction);

/// The signal that has come, or 0.
int signal_received();

/// This command's scratch folder. It is made on first use, and removed however the program ends.
/// That first use may name a `parent` other than the system's temporary folder.
const std::string& scratch_folder(const std::string& parent = {});
void remove_scratch_folder();

}  // namespace skep::cli
