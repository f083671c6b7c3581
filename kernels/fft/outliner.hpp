#pragma once

#include <span>

#include "jobs/arrays/outline.hpp"
#include "kernels/fft/roots.hpp"
#include "kernels/fft/task.hpp"

namespace skep::kernels {

/// The signals that a task outlines. Only a last pass has any.
jobs::Range outlined_signals(const FftTask& task);

/// The value of a task's result: for each of those signals, the outline of the bins in `output`.
jobs::Outlines outline_output(const FftTask& task, std::span<const Complex> output);

/// Whether `claimed` outlines `output`, apart from the rounding of another device.
bool outlines_agree(const FftTask& task, std::span<const Complex> output,
                    const jobs::Outlines& claimed);

}  // namespace skep::kernels
