#include "wire/checksums.hpp"

#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>  // It picks the vector instructions at run time.
#endif

#include <new>
#include <utility>

namespace skep::wire {

Checksums::Checksums() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void Checksums::add(std::string_view data) {
  while (!data.empty()) {
    const std::string_view run = data.substr(0, static_cast<std::size_t>(kBlockBytes - in_block_));
    XXH3_64bits_update(state_.get(), run.data(), run.size());
    data.remove_prefix(run.size());
    in_block_ += std::ssize(run);
    if (in_block_ == kBlockBytes) end_block();
  }
}

std::string Checksums::finish() {
  if (in_block_ > 0) end_block();
  return std::exchange(sums_, {});
}

void Checksums::end_block() {
  XXH64_canonical_t sum;
  XXH64_canonicalFromHash(&sum, XXH3_64bits_digest(state_.get()));
  sums_.append(reinterpret_cast<const char*>(sum.digest), sizeof sum.digest);
  XXH3_64bits_reset(state_.get());
  in_block_ = 0;
}

}  // namespace skep::wire
