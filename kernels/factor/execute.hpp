#pragma once

// Running each sort of task.

#include "jobs/context.hpp"
#include "kernels/factor/tasks.hpp"
#include "kernels/factor/words.hpp"

namespace skep::kernels::factor {

/// Throws `BadInput` if the input is not lines of plain decimal numbers.
BatchResult execute_batch(const BatchTask& task, jobs::Context& context, WordFactorer& words);

/// After a find, the remaining curves of the run go to the composites that are left.
SearchResult execute_curves(const CurvesTask& task, WordFactorer& words);

SearchResult execute_sieve(const SieveTask& task, WordFactorer& words);

}  // namespace skep::kernels::factor
