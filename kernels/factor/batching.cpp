#include "kernels/factor/batching.hpp"

#include "jobs/factor/tuning.hpp"

namespace skep::kernels::factor {

BatchLimits batch_limits(std::span<const Block> blocks, const client::Capacity& capacity) {
  using jobs::factor::kBatchesPerSlot, jobs::factor::kMinBatchCost, jobs::factor::kMaxBatchCost;
  Block whole;
  for (const Block& block : blocks) whole += block;
  const std::int64_t fair_cost = whole.cost / (capacity.slots * kBatchesPerSlot);
  const std::int64_t fair_blocks =
      std::ssize(blocks) / std::max<std::int64_t>(capacity.min_tasks, 1);
  return {.cost = std::clamp(fair_cost, kMinBatchCost, kMaxBatchCost),
          .blocks = static_cast<std::size_t>(fair_blocks)};
}

Block pop_batch(std::span<const Block>& blocks, const BatchLimits& limits) {
  Block batch = blocks.front();
  std::size_t taken = 1;
  for (; taken < std::min(blocks.size(), limits.blocks); ++taken) {
    Block larger = batch;
    larger += blocks[taken];
    if (larger.cost > limits.cost || larger.bytes > jobs::factor::kMaxBatchBytes) break;
    batch = larger;
  }
  blocks = blocks.subspan(taken);
  return batch;
}

std::int64_t count_batches(std::span<const Block> blocks, const BatchLimits& limits) {
  std::int64_t count = 0;
  for (; !blocks.empty(); ++count) pop_batch(blocks, limits);
  return count;
}

}  // namespace skep::kernels::factor
