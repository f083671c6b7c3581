#include "kernels/fft/block.hpp"

#include "jobs/arrays/range.hpp"
#include "jobs/arrays/transpose.hpp"

namespace skep::kernels {
namespace {

/// Columns are turned into rows and back a few at a time, so that they stay in the cache.
constexpr std::int64_t kTurnedPoints = 8192;
constexpr std::int64_t kLeastTurnedColumns = 4;

}  // namespace

Line LineBlock::row(std::int64_t index) const {
  return points().subspan(jobs::to_size(index * length_), jobs::to_size(length_));
}

void LineBlock::for_each_line(const Visitor& visit) {
  if (!as_columns_ || lines_ == 1) {
    for (std::int64_t index = 0; index < lines_; ++index) visit(index, row(index));
    return;
  }
  const std::int64_t step =
      std::min(lines_, std::max(kLeastTurnedColumns, kTurnedPoints / length_));
  const LineBlock turned(step, length_, false);
  for (std::int64_t first = 0; first < lines_; first += step) {
    const std::int64_t count = std::min(step, lines_ - first);
    Complex* corner = points_.data() + first;
    jobs::transpose(corner, lines_, turned.points_.data(), length_, length_, count);
    for (std::int64_t i = 0; i < count; ++i) visit(first + i, turned.row(i));
    jobs::transpose(turned.points_.data(), length_, corner, lines_, count, length_);
  }
}

void LineBlock::turn_to_columns() {
  if (as_columns_ || lines_ == 1) return;
  jobs::Buffer<Complex> turned(points_.size());
  jobs::transpose(points_.data(), length_, turned.data(), lines_, lines_, length_);
  points_ = std::move(turned);
  as_columns_ = true;
}

}  // namespace skep::kernels
