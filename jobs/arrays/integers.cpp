#include "jobs/arrays/integers.hpp"

#include <fmt/core.h>

#include <cmath>
#include <vector>

#include "formats/sink.hpp"
#include "wire/error.hpp"
#include "wire/text.hpp"

namespace skep::jobs {
namespace {

constexpr std::int64_t kBytesAtOnce = 1 << 20;
constexpr std::string_view kUseFloats =
    "for a rounded answer, save either matrix as floats, or write one of its numbers like 1.0";

/// Visits the float64 values of an array in runs, each with the place of its first byte.
void for_each_run(const wire::Content& data, const auto& visit) {
  for (std::int64_t start = 0; start < data.size; start += kBytesAtOnce) {
    const wire::Mapped run(data.slice(start, std::min(kBytesAtOnce, data.size - start)));
    visit(wire::view_as<double>(run.bytes()), start);
  }
}

/// The largest sum of magnitudes in any run of `width` values.
double largest_sum(const wire::Content& data, std::int64_t width) {
  double largest = 0;
  double sum = 0;
  std::int64_t count = 0;
  for_each_run(data, [&](std::span<const double> values, std::int64_t /*start*/) {
    for (const double value : values) {
      sum += std::abs(value);
      if (++count < width) continue;
      largest = std::max(largest, sum);
      sum = 0;
      count = 0;
    }
  });
  return largest;
}

}  // namespace

double product_bound(const formats::Array& a, const formats::Array& b) {
  return largest_sum(a.data, b.rows) * largest_sum(b.data, 1);
}

formats::Array as_int64(const formats::Array& array, std::string_view name,
                        const std::string& scratch_folder) {
  formats::Sink sink(scratch_folder);
  std::vector<std::int64_t> exact;
  for_each_run(array.data, [&](std::span<const double> values, std::int64_t start) {
    const wire::Mapped lost(array.residues
                                ? array.residues->slice(start, std::ssize(wire::bytes_of(values)))
                                : wire::Content());
    const std::span<const double> residues = wire::view_as<double>(lost.bytes());
    exact.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      // The largest integers round to 2^63, so each is put together from halves.
      const double half = std::trunc(values[i] / 2);
      const double rest = values[i] - 2 * half + (residues.empty() ? 0 : residues[i]);
      if (!(std::abs(half) <= 0x1p62) ||
          __builtin_add_overflow(static_cast<std::int64_t>(half),
                                 static_cast<std::int64_t>(half) + static_cast<std::int64_t>(rest),
                                 &exact[i])) {
        throw wire::BadInput(fmt::format("{} has an integer that int64 cannot hold; {}",
                                         wire::printable(name), kUseFloats));
      }
    }
    sink.append(wire::bytes_of(std::span(exact)));
  });
  formats::Array converted = array;
  converted.element = formats::Element::int64;
  converted.data = sink.finish();
  if (std::exchange(converted.lost_exactness, false)) converted.notes.pop_back();
  return converted;
}

void throw_past_int64() {
  throw wire::BadInput(
      fmt::format("the product of these integers passes what int64 can hold; {}", kUseFloats));
}

}  // namespace skep::jobs
