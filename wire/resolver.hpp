#pragma once

// Turning host names into numbers. ZeroMQ would do it on its one thread, and so hold up every link
// for as long as a name server is silent.

#include "wire/address.hpp"
#include "wire/asio_loop.hpp"

namespace skep::wire {

/// With a number for its host: of IPv4 if the name has one, and else of IPv6. It blocks, and throws
/// `Code::unreachable`.
Address look_up(const Address& address);

/// The same, beside the loop. A name that has been found before is answered at once and looked up
/// afresh for the next time. Dropping the handle ends the wait.
[[nodiscard]] AsioLoop::Handle look_up(AsioLoop& loop, const Address& address, Done<Address> done);

bool has_numeric_host(const Address& address);

}  // namespace skep::wire
