#include "composer/tremble.hpp"

#include <utility>

namespace skep::composer {
namespace {

constexpr wire::Duration kLongWait = std::chrono::milliseconds(500);
/// A helper that composes for less than this share of its time is of more use executing.
constexpr double kLeastUse = 0.2;

}  // namespace

bool Tremble::waited(wire::Duration wait, std::size_t jobs, wire::Instant now) {
  // A job's calls follow one another, so a second composer is of no use to a lone one.
  if (wait < kLongWait || jobs < 2 || now < next_call_) return false;
  next_call_ = now + kPileLifetime;
  return true;
}

void Tremble::begin_helping(wire::Instant now) {
  reviewed_ = now;
  busy_ = {};
}

bool Tremble::pile_is_gone(wire::Instant now) {
  return std::exchange(busy_, {}) < (now - std::exchange(reviewed_, now)) * kLeastUse;
}

}  // namespace skep::composer
