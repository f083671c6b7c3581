#pragma once

// Exact products of int64 blocks, for which there is no BLAS.

#include <optional>

#include "jobs/context.hpp"
#include "kernels/matmul/task.hpp"

namespace skep::kernels {

/// Adds the product to `c`, which is zeros. Throws `wire::BadInput` if an entry does not fit.
void multiply_integers(const ProductTask& task, jobs::Context& context, std::int64_t* c);

/// Freivalds' test: the first row of the task's output that is wrong, from 0.
std::optional<std::int64_t> find_wrong_integer_row(const ProductTask& task, jobs::Context& context);

}  // namespace skep::kernels
