#include "space/prefix.hpp"

#include <algorithm>

namespace skep::space {

std::uint64_t prefix_of(const wire::Template& pattern) {
  std::uint64_t hash = pattern.size();
  for (std::size_t i = 0; i < std::min(pattern.size(), kIndexedFields); ++i) {
    if (pattern[i].literal() == nullptr) break;
    hash = wire::mix_hash(hash, pattern[i].literal()->hash());
  }
  return hash;
}

Prefixes::Prefixes(const wire::Tuple& tuple) {
  hashes_[0] = tuple.size();
  for (; count_ <= std::min(tuple.size(), kIndexedFields); ++count_) {
    hashes_[count_] = wire::mix_hash(hashes_[count_ - 1], tuple[count_ - 1].hash());
  }
}

}  // namespace skep::space
