#pragma once

// Which blocks of the input go together into one task.

#include "client/work.hpp"
#include "jobs/factor/blocks.hpp"

namespace skep::kernels::factor {

using jobs::factor::Block;

/// The most that a batch takes, unless a single block is more.
struct BatchLimits {
  std::int64_t cost = 0;
  std::size_t blocks = 0;
  /// For `skep status`.
  std::string reason;
  SKEP_FIELDS(cost, blocks, reason)
};

client::Cost cost_of(const Block& batch);
BatchLimits batch_limits(std::span<const Block> blocks, const client::Capacity& capacity);

/// Removes the first batch from `blocks`, which is not empty, and returns it as one block.
Block pop_batch(std::span<const Block>& blocks, const BatchLimits& limits);

std::int64_t count_batches(std::span<const Block> blocks, const BatchLimits& limits);

}  // namespace skep::kernels::factor
