#pragma once

// How messages move. A message arrives whole or not at all, and any may be lost.

#include <functional>
#include <memory>

#include "wire/keys.hpp"

namespace skep::wire {

/// A server's answer to a key, given during the handshake.
enum class Admission {
  admitted,
  unknown,  ///< Never paired, or an invitation that has expired.
  spent,    ///< A revoked device, or an invitation that has been used.
};

/// One connection to a server. Destroying it disconnects, even from within its own events.
class Link {
 public:
  struct Events {
    std::function<void(std::string_view frame)> message;
    /// The connection failed or ended. This link will not come back.
    std::function<void(std::string_view why)> down;
    std::function<void(Admission)> refused;
  };

  virtual ~Link() = default;
  /// Never blocks. It may be called before the handshake ends.
  virtual void send(std::string frame) = 0;
};

/// Connects to `address` as one device, and accepts only the server with one key.
using Dialer = std::function<std::unique_ptr<Link>(const std::string& address, Link::Events)>;

/// A server's end of any number of links.
class Listener {
 public:
  /// Names one connection. It is never used again for another.
  using Peer = std::string;

  struct Events {
    std::function<Admission(const PublicKey&)> admit;
    std::function<void(const Peer&, const PublicKey&, std::string_view frame)> message;
    /// The peer sent more than may wait, so what followed its last message has been dropped.
    std::function<void(const Peer&)> overrun;
  };

  virtual ~Listener() = default;
  /// Nothing gets in before this is called.
  virtual void start(Events events) = 0;
  /// False if the peer is gone, or is so far behind that it should be treated as gone.
  virtual bool send(const Peer& peer, std::string frame) = 0;
  /// During `message`: the IP address that it came from, if it has one.
  [[nodiscard]] virtual std::string sender_address() const { return {}; }
};

}  // namespace skep::wire
