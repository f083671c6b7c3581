#pragma once

#include <optional>
#include <span>
#include <string>

#include "jobs/context.hpp"
#include "kernels/fft/roots.hpp"
#include "kernels/fft/task.hpp"

namespace skep::kernels {

/// Says what is wrong with a task's output, which has the right size, or nothing.
///
/// A transform's matrix F is symmetric, so X = F x gives r . X = (F r) . x for any r. With an r
/// that the executer cannot know, one transform checks every line, and any damage shows that is
/// larger than rounding. A line that holds NaN or comes near overflow passes unchecked.
std::optional<std::string> check_projection(const FftTask& task, std::span<const Complex> output,
                                            jobs::Context& context);

}  // namespace skep::kernels
