#pragma once

#include <algorithm>
#include <cstdint>

namespace skep::jobs {

/// Copies a block of `rows` by `columns` so that its columns become rows. A stride is the distance
/// between the starts of two rows.
template <class T>
void transpose(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride,
               std::int64_t rows, std::int64_t columns) {
  // Strides are often powers of two, which put a whole column into one set of the cache.
  // A set has room for this many rows.
  constexpr std::int64_t kRows = 8;
  constexpr std::int64_t kColumns = 64;
  for (std::int64_t left = 0; left < columns; left += kColumns) {
    const std::int64_t right = std::min(left + kColumns, columns);
    for (std::int64_t top = 0; top < rows; top += kRows) {
      const std::int64_t bottom = std::min(top + kRows, rows);
      for (std::int64_t column = left; column < right; ++column) {
        for (std::int64_t row = top; row < bottom; ++row) {
          to[column * to_stride + row] = from[row * from_stride + column];
        }
      }
    }
  }
}

}  // namespace skep::jobs
