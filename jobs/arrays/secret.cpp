#include "jobs/arrays/secret.hpp"

#include <unistd.h>

#include "wire/file.hpp"

namespace skep::jobs {

double Secret::weight() {
  const std::uint32_t bits = next();
  const double magnitude = 1 + (bits >> 1) * 0x1p-31;
  return bits % 2 == 0 ? magnitude : -magnitude;
}

std::int64_t Secret::index(std::int64_t count) { return next() % count; }

std::uint32_t Secret::next() {
  if (left_ == 0) {
    if (getentropy(pool_.data(), sizeof pool_) != 0) wire::throw_errno("read", "random numbers");
    left_ = pool_.size();
  }
  return pool_[--left_];
}

}  // namespace skep::jobs
