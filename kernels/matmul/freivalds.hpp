#pragma once

#include <optional>
#include <string>

#include "jobs/context.hpp"
#include "kernels/matmul/task.hpp"

namespace skep::kernels {

/// Says what is wrong with a product, or nothing. It is the last input, and has the right size.
///
/// Freivalds' test compares C r with A (B r) for a secret r, in one pass over each matrix. Each row
/// is held to its own bound on rounding, a multiple of |A| (|B| |r|), so a row of small numbers
/// cannot hide behind a large one. In float32 that bound is too wide to say much, so a few secret
/// columns are also recomputed. What NaN, infinities or overflow may have reached passes unchecked.
std::optional<std::string> check_product(const ProductTask& task, jobs::Context& context);

}  // namespace skep::kernels
