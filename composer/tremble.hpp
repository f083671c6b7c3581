#pragma once

#include <cstddef>

#include "wire/time.hpp"

namespace skep::composer {

/// Calls of kinds' code that one composer makes at a time.
inline constexpr std::ptrdiff_t kCallsAtOnce = 2;
/// A call for help stands this long.
inline constexpr wire::Duration kPileLifetime = std::chrono::seconds(1);

/// Decides when a composer whose results pile up calls for help, and when an executer that has
/// answered such a call turns back. It has no socket or clock.
class Tremble {
 public:
  /// A call of the kind's code has had to wait this long for its turn. True if this composer,
  /// which has `jobs`, should now offer one of them to others.
  bool waited(wire::Duration wait, std::size_t jobs, wire::Instant now);
  /// The same call has ended.
  void worked(wire::Duration time) { busy_ += time; }

  void begin_helping(wire::Instant now);
  /// Asked at intervals of `kReview` while it helps. True once it has had little to do.
  bool pile_is_gone(wire::Instant now);

  static constexpr wire::Duration kReview = std::chrono::seconds(10);

 private:
  wire::Instant next_call_;
  wire::Instant reviewed_;
  wire::Duration busy_{};
};

}  // namespace skep::composer
