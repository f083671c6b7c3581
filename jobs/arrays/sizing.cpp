#include "jobs/arrays/sizing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/limits.hpp"

namespace skep::jobs {
namespace {

/// The record names the inputs and the outputs of the open stage, and holds more besides.
constexpr std::int64_t kOutputListBytes = wire::limits::kTupleBytes / 3;
constexpr std::int64_t kPieceNameBytes = 100;

}  // namespace

bool record_holds(std::int64_t outputs, std::int64_t bytes_each) {
  // Outputs differ in size by up to a half, so some are inline until the largest is twice that.
  const std::int64_t inline_bytes =
      bytes_each > 2 * wire::kInlineBytes ? 0 : std::min(bytes_each, wire::kInlineBytes);
  return outputs <= kOutputListBytes / (kPieceNameBytes + inline_bytes);
}

std::string split_reason(std::int64_t tasks, const Split& planned) {
  return tasks >= 2 * planned.tasks ? "to keep each task small in memory" : planned.reason;
}

void throw_too_large(const client::Capacity& capacity) {
  throw wire::BadInput(fmt::format(
      "the job is too large for tasks of {}: raise --memory on the smallest device, or leave it "
      "out with --on",
      wire::format_size(capacity.task_memory)));
}

}  // namespace skep::jobs
