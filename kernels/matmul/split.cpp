#include "kernels/matmul/split.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cmath>
#include "jobs/arrays/range.hpp"
#include "jobs/arrays/sizing.hpp"

namespace skep::kernels {
namespace {

using jobs::ceil_div;

/// Slices that a task fetches of one operand.
constexpr std::int64_t kMostSlices = 512;
/// The numbers in a block, which keeps every dimension within BLAS's 32 bits.
constexpr std::int64_t kLargestBlock = 1 << 30;
/// What the check of a product keeps for each row of B.
constexpr std::int64_t kCheckBytesPerRow = 32;
/// A task that only regroups or adds gains nothing from having more data than this.
constexpr std::int64_t kCopyTaskBytes = 32 << 20;

/// Costs, as bytes fetched. A byte that passes from one stage to the next is written, sent, checked
/// and fetched. One that is on the device already only has to be read.
constexpr double kPassedByteCost = 4;
constexpr double kCachedByteCost = 0.25;
constexpr double kTaskCost = 1 << 20;
constexpr double kSliceCost = 32 << 10;

double bytes_of(std::int64_t rows, std::int64_t columns, formats::Element element) {
  return static_cast<double>(rows) * static_cast<double>(columns) *
         static_cast<double>(size_of(element));
}

/// How many rows of A a task has room for, beside a block of B of `depth` by `width`.
std::int64_t rows_that_fit(const jobs::MatmulArgs& args, std::int64_t depth, std::int64_t width,
                           std::int64_t task_memory) {
  // B is read where it lies, or a few rows at a time through a buffer. A may be copied whole, and
  // BLAS packs a part of it. The tile is in a buffer, and then in the output.
  const std::int64_t size = size_of(args.element());
  const std::int64_t numbers =
      std::min((task_memory - depth * kCheckBytesPerRow) / size, kLargestBlock);
  const std::int64_t b_rows = depth + std::min(depth, rows_to_gather(width));
  if (b_rows > numbers / width) return 0;
  return (numbers - b_rows * width) / (2 * depth + 2 * width);
}

/// Tasks that share `count` items of `item_bytes`, to regroup or add them. 0 if one is too large.
std::int64_t copy_tasks(std::int64_t count, std::int64_t item_bytes, std::int64_t task_memory) {
  if (item_bytes > task_memory) return 0;
  const std::int64_t at_once = std::min(task_memory, kCopyTaskBytes) / item_bytes;
  return ceil_div(count, std::max<std::int64_t>(at_once, 1));
}

/// The split with these numbers of blocks across and of panels, if they allow one.
std::optional<MatmulSplit> complete_split(const jobs::MatmulArgs& args, std::int64_t across,
                                          std::int64_t panels, std::int64_t tasks,
                                          std::int64_t task_memory) {
  const std::int64_t depth = ceil_div(args.inner, panels);
  const std::int64_t width = ceil_div(args.columns, across);
  std::int64_t height = rows_that_fit(args, depth, width, task_memory);
  if (panels > 1) height = std::min(height, kMostSlices);
  if (height == 0) return std::nullopt;
  const std::int64_t down = std::max(ceil_div(args.rows, height), ceil_div(tasks, across * panels));
  MatmulSplit split{.down = std::min(down, args.rows), .across = across, .panels = panels};

  if (panels > 1) {
    const std::int64_t size = size_of(args.element());
    const std::int64_t tile = ceil_div(args.rows, split.down) * width;
    const std::int64_t smallest_tile = (args.rows / split.down) * (args.columns / across);
    // Each number is in every panel, in a buffer and in the output.
    split.sums = copy_tasks(tile, (panels + 2) * size, task_memory);
    if (split.sums == 0 || split.sums > smallest_tile) return std::nullopt;
    if (!jobs::record_holds(split.products(), tile * size)) return std::nullopt;
  }
  if (across > 1 && depth > kMostSlices) {
    const std::int64_t row_bytes = args.columns * size_of(args.b_element);
    split.bands = copy_tasks(args.inner, 3 * row_bytes, task_memory);
    if (split.bands == 0 ||
        !jobs::record_holds(split.bands, ceil_div(args.inner, split.bands) * row_bytes)) {
      return std::nullopt;
    }
  }
  return split;
}

double cost_of(const jobs::MatmulArgs& args, const MatmulSplit& split,
               const client::Capacity& capacity) {
  const auto cost_per_byte = [&](std::int64_t readers) {
    const std::int64_t fetches = capacity.shared_files ? 0 : std::min(readers, capacity.devices);
    return static_cast<double>(fetches) + static_cast<double>(readers) * kCachedByteCost;
  };
  const double b_bytes = bytes_of(args.inner, args.columns, args.b_element);
  double cost = bytes_of(args.rows, args.inner, args.a_element) * cost_per_byte(split.across) +
                b_bytes * cost_per_byte(split.down);
  std::int64_t slices = 0;
  if (split.bands > 0) {
    cost += b_bytes * kPassedByteCost + static_cast<double>(split.bands) * kTaskCost;
    slices += ceil_div(split.bands, split.panels);
  } else if (split.across > 1) {
    slices += ceil_div(args.inner, split.panels);
  }
  if (split.panels > 1) {
    cost += bytes_of(args.rows, args.columns, args.element()) * static_cast<double>(split.panels) *
                kPassedByteCost +
            static_cast<double>(split.down * split.across * split.sums) * kTaskCost;
    slices += ceil_div(args.rows, split.down) + split.sums;
  }
  return cost + static_cast<double>(split.products()) *
                    (kTaskCost + static_cast<double>(slices) * kSliceCost);
}

/// The counts to try for a dimension of `size`: every one at first, then ever wider apart.
std::vector<std::int64_t> counts_up_to(std::int64_t size) {
  std::vector<std::int64_t> counts;
  for (std::int64_t count = 1; count < size; count += 1 + count / 8) counts.push_back(count);
  counts.push_back(size);
  return counts;
}

}  // namespace

std::int64_t rows_to_gather(std::int64_t columns) {
  constexpr std::int64_t kBlasDepth = 256;
  constexpr std::int64_t kLeastNumbers = 1 << 14;
  return std::max(kBlasDepth, kLeastNumbers / columns);
}

jobs::Workload matmul_workload(const jobs::MatmulArgs& args) {
  constexpr double kSecondsPerMultiply = 50e-12;
  constexpr double kSecondsPerByte = 0.6e-9;
  const formats::Element element = args.element();
  const double effort = element == formats::Element::float32      ? 0.5
                        : element == formats::Element::float64    ? 1
                        : element == formats::Element::complex128 ? 4
                                                                  : 8;
  const double multiplies = static_cast<double>(args.rows) * static_cast<double>(args.inner) *
                            static_cast<double>(args.columns);
  const double a = bytes_of(args.rows, args.inner, args.a_element);
  const double b = bytes_of(args.inner, args.columns, args.b_element);
  const double c = bytes_of(args.rows, args.columns, element);
  // Every task goes through all of the smallest matrix, and so does its check.
  const double repeated = std::min({a, b, c});
  return {.whole = {multiplies * effort * kSecondsPerMultiply + (a + b + c) * kSecondsPerByte,
                    std::llround(a + b + c - repeated), std::llround(repeated)},
          .work_per_task = 2 * repeated * kSecondsPerByte};
}

client::Cost product_cost(const jobs::MatmulArgs& args, const MatmulSplit& split) {
  jobs::MatmulArgs block = args;
  block.rows = ceil_div(args.rows, split.down);
  block.inner = ceil_div(args.inner, split.panels);
  block.columns = ceil_div(args.columns, split.across);
  client::Cost cost = matmul_workload(block).whole;
  const std::int64_t bytes = cost.bytes + cost.shared_bytes;
  cost.shared_bytes = split.panels == 1 ? args.inner * args.columns * size_of(args.b_element) : 0;
  cost.bytes = split.panels == 1 ? bytes - cost.shared_bytes / split.across : bytes;
  cost.bytes = std::max<std::int64_t>(cost.bytes, 0);
  return cost;
}

std::optional<MatmulSplit> split_matmul(const jobs::MatmulArgs& args, std::int64_t tasks,
                                        const client::Capacity& capacity) {
  std::optional<MatmulSplit> best;
  std::pair<std::int64_t, double> best_rank;
  const std::vector<std::int64_t> counts_across = counts_up_to(args.columns);
  for (const std::int64_t panels : counts_up_to(args.inner)) {
    for (const std::int64_t across : counts_across) {
      const auto split = complete_split(args, across, panels, tasks, capacity.task_memory);
      if (!split) continue;
      const std::pair rank{std::max<std::int64_t>(tasks - split->products(), 0),
                           cost_of(args, *split, capacity)};
      if (best && rank >= best_rank) continue;
      best = split;
      best_rank = rank;
    }
  }
  return best;
}

std::string describe(const MatmulSplit& split) {
  if (split.products() == 1) return "one task";
  std::string text = split.across == 1 ? wire::plural(split.down, "strip")
                                       : fmt::format("{} x {} tiles", split.down, split.across);
  if (split.panels > 1) text += fmt::format(" in {} panels", split.panels);
  return text;
}

}  // namespace skep::kernels
