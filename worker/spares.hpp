#pragma once

#include "client/grid.hpp"
#include "client/job_tuples.hpp"
#include "worker/forager.hpp"

namespace skep::worker {

/// Reads a patch's claimed tasks, and wins the right to run a spare copy of the one that the
/// forager finds most worthwhile. That right is a keyed tuple, so no task gets two. `found` may
/// never be called.
[[nodiscard]] client::Handle find_spare(client::Grid& grid, const Forager& forager,
                                        const client::Patch& patch,
                                        std::function<void(client::Offer)> found);

}  // namespace skep::worker
