#include "formats/scatter.hpp"

#include <algorithm>

namespace skep::formats {
namespace {

constexpr std::int64_t kDoubleBytes = sizeof(double);
constexpr std::size_t kScatterBatch = 1 << 20;
/// Entries no further apart than this share one read and one write.
constexpr std::int64_t kWidestGap = 512;
constexpr std::int64_t kLongestRun = 1 << 17;

}  // namespace

Scatter::Scatter(const std::string& scratch_folder, std::int64_t count)
    : sink_(scratch_folder, count * kDoubleBytes) {}

void Scatter::add(std::int64_t index, double value) {
  pending_.push_back({index, value});
  if (pending_.size() == kScatterBatch) flush();
}

wire::Content Scatter::finish() {
  flush();
  return sink_.finish();
}

void Scatter::flush() {
  // Stable, so that repeated entries are summed in the order of the file.
  std::stable_sort(pending_.begin(), pending_.end(),
                   [](const Entry& a, const Entry& b) { return a.index < b.index; });
  std::vector<double> run;
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    const std::int64_t first = entry->index;
    auto last = entry;
    while (last + 1 != pending_.end() && last[1].index - last->index <= kWidestGap &&
           last[1].index - first < kLongestRun) {
      ++last;
    }
    run.resize(static_cast<std::size_t>(last->index - first + 1));
    sink_.read_at(first * kDoubleBytes,
                  {reinterpret_cast<char*>(run.data()), run.size() * sizeof(double)});
    for (; entry <= last; ++entry) {
      double& slot = run[static_cast<std::size_t>(entry->index - first)];
      summed_ |= slot != 0 && entry->value != 0;
      // Adding -0.0 to the initial zero would lose its sign.
      slot = slot == 0 ? entry->value : slot + entry->value;
    }
    sink_.write_at(first * kDoubleBytes, wire::bytes_of(std::span(run)));
  }
  pending_.clear();
}

}  // namespace skep::formats
