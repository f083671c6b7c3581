#pragma once

// An array answer is a set of tiles, one from each task of the last stage, in no particular order.
// Nothing joins them until a client writes the array.

#include <span>

#include "formats/write.hpp"
#include "jobs/front_end.hpp"

namespace skep::jobs {

/// Where the elements of a small row-major block lie in a large flat array, in rising order.
struct Placement {
  /// The position of the first element.
  std::int64_t start = 0;
  /// Elements in each of the block's rows.
  std::int64_t width = 1;
  /// The distance between the starts of two rows, and between neighbours within one.
  std::int64_t row_step = 1;
  std::int64_t step = 1;
  SKEP_FIELDS(start, width, row_step, step)

  [[nodiscard]] std::int64_t position(std::int64_t index) const {
    return start + index / width * row_step + index % width * step;
  }
  /// How many elements lie before `position`, if the block has rows without end.
  [[nodiscard]] std::int64_t count_before(std::int64_t position) const;
};

/// The value of a part whose one piece holds the elements of a block, from `first` on.
struct Tile {
  Placement placement;
  std::int64_t first = 0;
  SKEP_FIELDS(placement, first)
};

/// Writes the array that the parts with a piece make up, from start to end and in bounded memory.
/// Throws `wire::Error` if they do not fill it.
void write_tiles(std::span<const client::Part> parts, PieceReader& reader,
                 const formats::Layout& layout, formats::Format format, const wire::File& file);

/// The same, but only the elements as they are in memory: what follows the header of a .npy file.
void write_bare_tiles(std::span<const client::Part> parts, PieceReader& reader,
                      const formats::Layout& layout, const wire::File& file);

}  // namespace skep::jobs
