#pragma once

#include <memory>

#include "wire/link.hpp"

namespace skep::wire {

/// Bounds the bytes that wait at a server, in one direction, for each connection and each device.
/// ZeroMQ's own limits count only messages.
class Backlog {
 public:
  Backlog();

  /// Counts a message until the handle is dropped, which may be on any thread. Null if there is no
  /// room for it.
  [[nodiscard]] std::shared_ptr<void> admit(const Listener::Peer& peer, const PublicKey& device,
                                            std::size_t bytes);

 private:
  struct Counts;
  std::shared_ptr<Counts> counts_;
};

}  // namespace skep::wire
