#include "jobs/arrays/blocks.hpp"

#include <algorithm>

#include "jobs/arrays/range.hpp"

namespace skep::jobs {
namespace {

/// Large enough to hide the cost of a blob, and to give BLAS a long run. A multiple of the size of
/// every element.
constexpr std::int64_t kBlockBytes = 16 << 20;

void append_joined(wire::Piece slice, std::vector<wire::Piece>& slices) {
  if (slice.blob && !slices.empty() && slices.back().blob == slice.blob &&
      slices.back().offset + slices.back().size == slice.offset) {
    slices.back().size += slice.size;
  } else {
    slices.push_back(std::move(slice));
  }
}

}  // namespace

std::vector<wire::Content> cut_into_blocks(const wire::Content& data, std::int64_t row_bytes) {
  std::vector<wire::Content> blocks;
  if (data.size == 0) return blocks;
  const std::int64_t step =
      row_bytes > kBlockBytes ? kBlockBytes : kBlockBytes / row_bytes * row_bytes;
  for (std::int64_t offset = 0; offset < data.size; offset += step) {
    blocks.push_back(data.slice(offset, std::min(step, data.size - offset)));
  }
  return blocks;
}

Blocks::Blocks(std::span<const wire::Piece> pieces) : pieces_(pieces) {
  std::int64_t end = 0;
  for (const wire::Piece& piece : pieces) ends_.push_back(end += piece.size);
}

void Blocks::slice(std::int64_t offset, std::int64_t size, std::vector<wire::Piece>& slices) const {
  auto index = to_size(std::upper_bound(ends_.begin(), ends_.end(), offset) - ends_.begin());
  for (const std::int64_t end = offset + size; offset < end; ++index) {
    if (index == pieces_.size()) throw wire::BadInput("an array has less data than its shape says");
    const wire::Piece& piece = pieces_[index];
    const std::int64_t count = std::min(end, ends_[index]) - offset;
    append_joined(piece.slice(offset - (ends_[index] - piece.size), count), slices);
    offset += count;
  }
}

}  // namespace skep::jobs
