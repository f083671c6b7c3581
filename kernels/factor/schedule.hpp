#pragma once

// What a search does, and in which order: runs of curves with rising B1, and at one place among
// them the quadratic sieve, if the composite is within its reach.

#include "kernels/factor/tasks.hpp"

namespace skep::kernels::factor {

/// The bounds and the sigma of curve number `curve`. No two curves share a sigma.
std::int64_t b1_of(std::int64_t curve);
std::int64_t sigma_of(std::int64_t curve);

/// Task `index` of a search: curves, or the sieve.
TaskArgs search_task(const SearchPlan& plan, std::int64_t index);

/// The first curve that comes after task `index` of a search.
std::int64_t curve_after(const SearchPlan& plan, std::int64_t index);

}  // namespace skep::kernels::factor
