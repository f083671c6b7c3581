#include "kernels/fft/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "jobs/arrays/range.hpp"
#include "jobs/arrays/sizing.hpp"

namespace skep::kernels {
namespace {

using jobs::ceil_div;

constexpr std::int64_t kPointBytes = 16;
/// A task holds its points this often at most. That is a convolution, with two inputs, a working
/// copy of each and an output.
constexpr std::int64_t kCopies = 5;
/// Points in a task. More would only fall out of the cache.
constexpr std::int64_t kTaskPoints = 1 << 20;
/// FFTW slows down on rows longer than this. The table should not be much taller than this width
/// makes it, because a task fetches one slice for each row.
constexpr std::int64_t kGoodWidth = 1 << 17;
constexpr std::int64_t kGoodHeight = 64;
constexpr std::int64_t kTallest = 1024;
/// However many tasks are asked for: more would make slices too small to be worth fetching, and
/// outputs so small that they stay in the record and overfill it.
constexpr std::int64_t kWaysForAnySize = 64;
constexpr std::int64_t kPointsPerWay = 4096;

/// FFTW has fast code for such lengths, and needs little memory of its own for them.
bool is_smooth(std::int64_t length) {
  for (const std::int64_t prime : {2, 3, 5, 7}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

/// How many lines of `length` points fit in a task beside FFTW's tables and buffers. Perhaps none.
std::int64_t lines_that_fit(std::int64_t length, std::int64_t task_memory) {
  const std::int64_t fftw_points = length * (is_smooth(length) ? 2 : 10);
  const std::int64_t points = (task_memory / kPointBytes - fftw_points) / kCopies;
  return std::max<std::int64_t>(0, std::min(points, kTaskPoints) / length);
}

std::int64_t groups_of(std::int64_t lines, std::int64_t length, std::int64_t ways,
                       std::int64_t task_memory) {
  const std::int64_t at_once = std::max<std::int64_t>(1, lines_that_fit(length, task_memory));
  return std::min(lines, std::max(ways, ceil_div(lines, at_once)));
}

FftSplit table_split(FftMethod method, std::int64_t height, std::int64_t width, std::int64_t ways,
                     std::int64_t task_memory) {
  return {method, height, width, groups_of(height, width, ways, task_memory),
          groups_of(width, height, ways, task_memory)};
}

std::int64_t square_side(std::int64_t points) {
  return static_cast<std::int64_t>(std::sqrt(static_cast<double>(points)));
}

std::int64_t ideal_height(std::int64_t points, std::int64_t ways) {
  return std::max(ways, std::min(square_side(points), std::max(kGoodHeight, points / kGoodWidth)));
}

/// The factor of `length` that makes the best height, if any makes a usable one.
std::optional<std::int64_t> factor_height(std::int64_t length, std::int64_t ways,
                                          std::int64_t task_memory) {
  const std::int64_t ideal = ideal_height(length, ways);
  const auto misfit = [&](std::int64_t height) {
    return std::abs(std::log(static_cast<double>(height) / static_cast<double>(ideal)));
  };
  std::optional<std::int64_t> best;
  const std::int64_t tallest = std::min(length / 2, std::max(kTallest, 4 * ideal));
  for (std::int64_t height = std::max<std::int64_t>(ways, 2); height <= tallest; ++height) {
    if (length % height != 0 || lines_that_fit(length / height, task_memory) == 0 ||
        lines_that_fit(height, task_memory) == 0) {
      continue;
    }
    if (!best || misfit(height) < misfit(*best)) best = height;
  }
  return best;
}

FftSplit bluestein_split(std::int64_t length, std::int64_t ways, std::int64_t task_memory) {
  const std::int64_t points = 2 * length - 1;
  const std::int64_t ideal = ideal_height(points, ways);
  for (std::int64_t height = 2;; height *= 2) {
    if (height < ideal) continue;
    std::int64_t width = ceil_div(points, height);
    while (!is_smooth(width)) ++width;
    if (lines_that_fit(width, task_memory) > 0 || height >= width) {
      return table_split(FftMethod::bluestein, height, width, ways, task_memory);
    }
  }
}

bool record_holds_stages(const FftSplit& split, std::int64_t signals) {
  const auto holds = [&](std::int64_t groups, std::int64_t lines, std::int64_t length) {
    return jobs::record_holds((signals + 1) * groups,
                              ceil_div(lines, groups) * length * kPointBytes);
  };
  return holds(split.column_groups, split.width, split.height) &&
         (split.method == FftMethod::four_step ||
          holds(split.row_groups, split.height, split.width));
}

}  // namespace

jobs::Workload fft_workload(const jobs::Transform& transform, std::int64_t slots) {
  constexpr double kSecondsToMove = 20e-9;
  constexpr double kSecondsPerLevel = 0.6e-9;
  constexpr double kSecondsToPlan = 0.005;
  constexpr double kRoughSlowdown = 6;
  const auto length = static_cast<double>(transform.length);
  const double levels = std::log2(length) * (is_smooth(transform.length) ? 1 : kRoughSlowdown);
  const double points = static_cast<double>(transform.signals) * length;
  // With too few signals to go round, each has to be cut up.
  return {.whole = {points * (kSecondsToMove + levels * kSecondsPerLevel),
                    std::llround(points * (kPointBytes + kPointBytes / 2.0))},
          .work_per_task = kSecondsToPlan,
          .stages = transform.signals < slots ? 2 : 1};
}

std::optional<FftSplit> split_fft(const jobs::Transform& transform, std::int64_t tasks,
                                  std::int64_t task_memory) {
  const std::int64_t signals = transform.signals;
  const std::int64_t length = transform.length;
  const std::int64_t useful = std::max(kWaysForAnySize, signals * length / kPointsPerWay);
  const std::int64_t ways =
      std::min({ceil_div(std::min(tasks, useful), signals), length, kTallest / 2});
  if (length == 1 || (ways == 1 && lines_that_fit(length, task_memory) > 0)) {
    return FftSplit{FftMethod::whole, signals, length,
                    groups_of(signals, length, tasks, task_memory)};
  }
  const std::optional<std::int64_t> height = factor_height(length, ways, task_memory);
  const FftSplit split =
      height ? table_split(FftMethod::four_step, *height, length / *height, ways, task_memory)
             : bluestein_split(length, ways, task_memory);
  if (!record_holds_stages(split, signals)) return std::nullopt;
  return split;
}

std::string describe(const FftSplit& split) {
  if (split.method == FftMethod::whole) {
    if (split.row_groups == 1) return "one task";
    return fmt::format("{} groups of whole signals", split.row_groups);
  }
  return fmt::format(
      "{} on a table of {} x {}, in {} of columns and {} of rows",
      split.method == FftMethod::four_step ? "two stages" : "Bluestein's three stages",
      split.height, split.width, wire::plural(split.column_groups, "group"), split.row_groups);
}

}  // namespace skep::kernels
