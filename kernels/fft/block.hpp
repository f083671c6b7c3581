#pragma once

#include <functional>

#include "jobs/arrays/buffer.hpp"
#include "kernels/fft/roots.hpp"

namespace skep::kernels {

/// Lines of equal length, as either the rows or the columns of a row-major array.
class LineBlock {
 public:
  using Visitor = std::function<void(std::int64_t index, Line line)>;

  LineBlock() = default;
  /// All zero.
  LineBlock(std::int64_t lines, std::int64_t length, bool as_columns)
      : lines_(lines), length_(length), as_columns_(as_columns), points_(lines * length) {}

  [[nodiscard]] Line points() const { return points_.span(); }
  /// For a block of rows.
  [[nodiscard]] Line row(std::int64_t index) const;

  /// Lets `visit` read and change each line in turn.
  void for_each_line(const Visitor& visit);
  /// Makes the lines columns, if they are rows.
  void turn_to_columns();

 private:
  std::int64_t lines_ = 0;
  std::int64_t length_ = 0;
  bool as_columns_ = false;
  jobs::Buffer<Complex> points_;
};

}  // namespace skep::kernels
