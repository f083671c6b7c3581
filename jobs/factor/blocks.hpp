#pragma once

// The front end does not know how many slots there are, and `split` reads no input. So the order
// describes its input as a short list of blocks, from which the kernel makes batches.

#include <span>
#include <vector>

#include "wire/value.hpp"

namespace skep::jobs::factor {

/// A run of whole lines of the input.
struct Block {
  std::int64_t bytes = 0;
  std::int64_t cost = 0;
  /// The digits of its large numbers, which bounds what it can add to the job's state.
  std::int64_t large_digits = 0;

  /// The block that holds one number.
  static Block of_number(std::size_t digits);
  Block& operator+=(const Block& next);
};

/// Groups a stream of numbers into fewer than `kMaxBlocks` blocks of like cost. Each number has a
/// block to itself at first, and neighbours merge whenever the list fills up.
class BlockCutter {
 public:
  /// All that is added may have `kMaxLargeDigits` at most.
  void add(const Block& number);
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }

 private:
  void append(const Block& block);

  std::vector<Block> blocks_;
  /// The cost at which a block is full.
  std::int64_t grain_ = 1;
};

/// A few bytes for each block, since the order goes along with every call to a kernel.
wire::Bytes pack_blocks(std::span<const Block> blocks);
/// Throws `BadInput` if `packed` is damaged.
std::vector<Block> unpack_blocks(const wire::Bytes& packed);

}  // namespace skep::jobs::factor
