#include "jobs/arrays/outline.hpp"

#include <algorithm>
#include <bit>

namespace skep::jobs {
namespace {

constexpr std::int64_t kBandsPerOctave = 128;
constexpr std::int64_t kBandsPerPlot = 512;

/// The bins below this one stand for frequencies that are not negative.
std::int64_t first_negative_bin(const Transform& transform) {
  return transform.is_real() ? outlined_bins(transform) : (transform.length + 1) / 2;
}

}  // namespace

wire::Value Outline::to_value() const {
  return wire::Bytes{std::string(wire::bytes_of(std::span(points)))};
}

Outline Outline::from_value(const wire::Value& value) {
  const std::string& bytes = value.as<wire::Bytes>().data;
  Outline outline{std::vector<OutlinePoint>(bytes.size() / sizeof(OutlinePoint))};
  bytes.copy(reinterpret_cast<char*>(outline.points.data()),
             outline.points.size() * sizeof(OutlinePoint));
  return outline;
}

std::int64_t outlined_bins(const Transform& transform) {
  return transform.is_real() ? transform.length / 2 + 1 : transform.length;
}

std::int64_t cycles_of(std::int64_t bin, const Transform& transform) {
  return bin < first_negative_bin(transform) ? bin : bin - transform.length;
}

Range band_of(std::int64_t bin, const Transform& transform) {
  const std::int64_t cycles = std::abs(cycles_of(bin, transform));
  // Widths are powers of two that never shrink with the frequency, so the bands do not overlap.
  const std::int64_t limit = std::max<std::int64_t>(
      1, std::min(cycles / kBandsPerOctave, outlined_bins(transform) / kBandsPerPlot));
  const auto width = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(limit)));
  const std::int64_t lowest = cycles / width * width;
  const std::int64_t turn = first_negative_bin(transform);
  if (bin < turn) return {lowest, std::min(lowest + width, turn)};
  const std::int64_t end = transform.length - lowest + 1;
  return {std::max(end - width, turn), end};
}

Outline merge(const Outline& one, const Outline& other, const Transform& transform) {
  std::vector<OutlinePoint> all(one.points.size() + other.points.size());
  std::merge(one.points.begin(), one.points.end(), other.points.begin(), other.points.end(),
             all.begin(), [](OutlinePoint a, OutlinePoint b) { return a.bin < b.bin; });
  Outline merged;
  std::int64_t band_end = 0;
  for (const OutlinePoint& point : all) {
    if (merged.points.empty() || point.bin >= band_end) {
      merged.points.push_back(point);
      band_end = band_of(point.bin, transform).end;
    } else if (point.magnitude > merged.points.back().magnitude) {
      merged.points.back() = point;
    }
  }
  return merged;
}

}  // namespace skep::jobs
