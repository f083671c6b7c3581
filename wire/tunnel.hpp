#pragma once

#include "wire/address.hpp"
#include "wire/asio_loop.hpp"
#include "wire/link.hpp"

// A link to one server, through another that only passes its TCP bytes on. They travel as frames of
// an ordinary link to that other server, so it needs no further port and serves only the devices
// that it admits. What it passes on is encrypted from end to end.

namespace skep::wire {

/// `outer` connects to the server in between. `inner` is a ZeroMQ dialer for `target`.
std::unique_ptr<Link> dial_through(AsioLoop& loop,
                                   const std::function<std::unique_ptr<Link>(Link::Events)>& outer,
                                   ServerId target, const Dialer& inner, Link::Events events);

/// Where this device may be forwarded to reach a server. Nothing refuses it.
using Forwarding = std::function<std::optional<Address>(const PublicKey& device, ServerId target)>;

/// A listener that serves tunnels itself, and passes all else on.
std::unique_ptr<Listener> with_tunnels(AsioLoop& loop, std::unique_ptr<Listener> listener,
                                       Forwarding forwarding);

}  // namespace skep::wire
