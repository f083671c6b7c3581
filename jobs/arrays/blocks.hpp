#pragma once

// An array travels as blocks: blobs that hold its rows when put end to end.

#include <span>
#include <vector>

#include "wire/content.hpp"

namespace skep::jobs {

/// Cuts `data` into blocks of some MiB, of whole rows unless a row is longer than that.
/// Blocks of a file are ranges of it, not copies.
std::vector<wire::Content> cut_into_blocks(const wire::Content& data, std::int64_t row_bytes);

/// Pieces put end to end, from which a task's inputs are sliced.
class Blocks {
 public:
  /// `pieces` must outlive this object.
  explicit Blocks(std::span<const wire::Piece> pieces);

  /// Appends the slices that hold `size` bytes from `offset`. One that carries on from the last of
  /// `slices` is joined to it. Throws `wire::BadInput` if the pieces end too soon.
  void slice(std::int64_t offset, std::int64_t size, std::vector<wire::Piece>& slices) const;

 private:
  std::span<const wire::Piece> pieces_;
  std::vector<std::int64_t> ends_;
};

}  // namespace skep::jobs
