#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/read.hpp"
#include "formats/sink.hpp"

namespace skep::formats {

/// Passes rows of doubles to a sink, filling each column's gaps, which are NaN. Where `previous` or
/// `linear` has no value on one side of a gap, the nearest value on the other is repeated.
class GapFiller {
 public:
  /// `sink` must be empty, and outlive the filler.
  GapFiller(Fill fill, std::size_t width, Sink& sink);

  /// May alter `row`.
  void append(std::span<double> row);

  /// A column that has had no value to fill its gaps from.
  [[nodiscard]] std::optional<std::size_t> unfilled_column() const;

 private:
  struct Known {
    std::int64_t row = -1;
    double value = 0;
  };

  void close_gap(std::size_t column, double value);

  Fill fill_;
  Sink& sink_;
  std::int64_t rows_ = 0;
  /// The latest value in each column, if the fill needs it.
  std::vector<Known> latest_;
};

}  // namespace skep::formats
