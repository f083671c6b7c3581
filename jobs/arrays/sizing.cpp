#include "jobs/arrays/sizing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/limits.hpp"

namespace skep::jobs {
namespace {

/// A shorter task costs more to hand out than it saves. A longer one loses too much with its
/// device, and keeps fast devices waiting for a slow one.
constexpr double kShortestTaskSeconds = 0.05;
constexpr double kLongestTaskSeconds = 10;
/// More than one, so that a faster slot can take a larger share.
constexpr std::int64_t kTasksPerSlot = 2;

/// The record names the inputs and the outputs of the open stage, and holds more besides.
constexpr std::int64_t kOutputListBytes = wire::limits::kTupleBytes / 3;
constexpr std::int64_t kPieceNameBytes = 100;

std::int64_t tasks_to_share(double seconds, std::int64_t slots) {
  const auto worthwhile = static_cast<std::int64_t>(seconds / kShortestTaskSeconds);
  return std::clamp<std::int64_t>(worthwhile, 1, slots > 1 ? slots * kTasksPerSlot : 1);
}

}  // namespace

std::int64_t wanted_tasks(double seconds, const client::Capacity& capacity) {
  return std::max({capacity.min_tasks, tasks_to_share(seconds, capacity.slots),
                   static_cast<std::int64_t>(seconds / kLongestTaskSeconds)});
}

bool record_holds(std::int64_t outputs, std::int64_t bytes_each) {
  // Outputs differ in size by up to a half, so some are inline until the largest is twice that.
  const std::int64_t inline_bytes =
      bytes_each > 2 * wire::kInlineBytes ? 0 : std::min(bytes_each, wire::kInlineBytes);
  return outputs <= kOutputListBytes / (kPieceNameBytes + inline_bytes);
}

std::string split_reason(std::int64_t tasks, double seconds, const client::Capacity& capacity) {
  const std::int64_t to_share = tasks_to_share(seconds, capacity.slots);
  if (tasks == 1) return "since a split would not be faster";
  if (tasks >= 2 * wanted_tasks(seconds, capacity)) return "to keep each task small in memory";
  if (capacity.min_tasks > to_share) return "as --tasks asks";
  if (to_share > 1) return fmt::format("to share among {} slots", capacity.slots);
  return "to keep each task short";
}

void throw_too_large(const client::Capacity& capacity) {
  throw wire::BadInput(fmt::format(
      "the job is too large for tasks of {}: raise --memory on the smallest device, or leave it "
      "out with --on",
      wire::format_size(capacity.task_memory)));
}

}  // namespace skep::jobs
