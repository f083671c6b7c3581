#pragma once

// `skep serve` and `skep work`: a device on real sockets, files and processes. Each returns after
// SIGTERM or SIGINT, once its work is handed back, and throws `wire::Error` if it cannot go on.

#include "node/settings.hpp"
#include "wire/address.hpp"

namespace skep::node {

struct Serving {
  wire::Address address;
  std::string name;
  /// Makes an invitation. It is null if a device has been paired before.
  std::function<std::string()> first_invitation;
};

void serve(const client::Home& home, const Settings& settings, wire::Address address,
           const std::function<void(const Serving&)>& ready);

/// The home must be paired. `ready` is given the device's name and slots.
void work(const client::Home& home, const Settings& settings,
          const std::function<void(const std::string& name, std::int64_t slots)>& ready);

}  // namespace skep::node
