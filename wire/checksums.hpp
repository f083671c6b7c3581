#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace skep::wire {

/// Guards bytes on a disk: one XXH3 sum for each block, so that any range can be checked without
/// reading the rest. It shows damage, but not tampering.
class Checksums {
 public:
  static constexpr std::int64_t kBlockBytes = 64 << 10;
  static constexpr std::int64_t kSumBytes = 8;

  Checksums();
  /// Takes the next run of data, of any length. The first run starts at the start of a block.
  void add(std::string_view data);
  /// The sums end to end, in the same byte order on every machine. The last block may be short.
  std::string finish();

 private:
  void end_block();

  std::shared_ptr<XXH3_state_s> state_;
  std::int64_t in_block_ = 0;
  std::string sums_;
};

}  // namespace skep::wire
