#pragma once

#include <vector>

#include "wire/address.hpp"

namespace skep::node {

/// Where other devices may find a server that listens on `bound`, likeliest first. For a wildcard
/// that is the LAN's addresses, the host's name, and last those of containers' bridges.
std::vector<std::string> public_addresses(const wire::Address& bound);

/// Where commands on the server's own machine find it.
std::string own_address(const wire::Address& bound);

}  // namespace skep::node
