#include "kernels/factor/batching.hpp"

#include "jobs/factor/tuning.hpp"
#include "jobs/planner.hpp"

namespace skep::kernels::factor {

client::Cost cost_of(const Block& batch) {
  // A line of factors is about three times as long as its number.
  return {static_cast<double>(batch.cost) / 1e9, 4 * batch.bytes};
}

BatchLimits batch_limits(std::span<const Block> blocks, const client::Capacity& capacity) {
  Block whole;
  for (const Block& block : blocks) whole += block;
  const jobs::Split planned = jobs::plan_split(
      {.whole = cost_of(whole), .most_tasks = std::max<std::int64_t>(std::ssize(blocks), 1)},
      capacity);
  const std::int64_t fair_blocks =
      std::ssize(blocks) / std::max<std::int64_t>(capacity.min_tasks, 1);
  const std::int64_t fair_cost = whole.cost / planned.tasks;
  return {.cost = std::min(fair_cost, jobs::factor::kMaxBatchCost),
          .blocks = static_cast<std::size_t>(fair_blocks),
          .reason = fair_cost > 2 * jobs::factor::kMaxBatchCost && blocks.size() > 1
                        ? "to keep each task short"
                        : planned.reason};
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
