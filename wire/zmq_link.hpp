#pragma once

#include "wire/address.hpp"
#include "wire/asio_loop.hpp"
#include "wire/link.hpp"

namespace skep::wire {

/// A dialer also takes this, followed by the name of an abstract socket on this machine.
inline constexpr std::string_view kLocalSocket = "ipc://@";

/// Links over TCP, by ZeroMQ with CURVE. There is no plaintext form. `loop` must outlive them.
Dialer zmq_dialer(AsioLoop& loop, const KeyPair& device, const PublicKey& server);

/// Binds at once, and throws `Error` if it cannot. If the port is 0, `address` gets the real one.
std::unique_ptr<Listener> zmq_listener(AsioLoop& loop, const KeyPair& server, Address& address);

}  // namespace skep::wire
