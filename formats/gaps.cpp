#include "formats/gaps.hpp"

#include <cmath>

namespace skep::formats {

GapFiller::GapFiller(Fill fill, std::size_t width, Sink& sink)
    : fill_(fill), sink_(sink), latest_(fill == Fill::nan || fill == Fill::zero ? 0 : width) {}

void GapFiller::append(std::span<double> row) {
  for (std::size_t column = 0; column < row.size() && fill_ != Fill::nan; ++column) {
    if (std::isnan(row[column])) {
      row[column] = fill_ == Fill::zero ? 0 : latest_[column].value;
    } else if (fill_ != Fill::zero) {
      close_gap(column, row[column]);
    }
  }
  sink_.append(wire::bytes_of(row));
  ++rows_;
}

std::optional<std::size_t> GapFiller::unfilled_column() const {
  for (std::size_t column = 0; column < latest_.size(); ++column) {
    if (latest_[column].row < 0) return column;
  }
  return std::nullopt;
}

/// The gap above `value` was written as repeats of the value before it. Correcting it afterwards
/// spares holding back rows, of which a gap may span any number.
void GapFiller::close_gap(std::size_t column, double value) {
  const Known before = std::exchange(latest_[column], {rows_, value});
  if (fill_ == Fill::previous && before.row >= 0) return;
  for (std::int64_t row = before.row + 1; row < rows_; ++row) {
    const double share =
        static_cast<double>(row - before.row) / static_cast<double>(rows_ - before.row);
    const double filled = before.row < 0 ? value : std::lerp(before.value, value, share);
    const std::int64_t index = row * std::ssize(latest_) + static_cast<std::int64_t>(column);
    sink_.write_at(index * size_of(Element::float64), wire::bytes_of(std::span(&filled, 1)));
  }
}

}  // namespace skep::formats
