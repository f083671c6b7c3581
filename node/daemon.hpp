#pragma once

// `skep serve` and `skep work`: a device on real sockets, files and processes. Each returns after
// SIGTERM or SIGINT, once its work is handed back, and throws `wire::Error` if it cannot go on.

#include "node/front_door.hpp"
#include "wire/address.hpp"

namespace skep::node {

/// A running device holds this lock in its home.
inline constexpr std::string_view kDeviceLock = "device";
/// A running device keeps this file in its home while it is obeying the owner's pause.
inline constexpr std::string_view kObeyedFile = "paused.obeyed";

inline bool is_running(const client::Home& home) { return !home.try_lock(kDeviceLock); }

struct Serving {
  wire::Address address;
  std::string name;
  /// The URL of its page, if it has one.
  std::string page;
  /// Makes an invitation. It is null if a device has been paired before.
  std::function<std::string()> first_invitation;
};

/// A home that is paired with another root serves as a further server.
void serve(const client::Home& home, const Settings& settings, const wire::Address& address,
           const WebOptions& web, const std::function<void(const Serving&)>& ready);

/// The home must be paired. `ready` is given the device's name and slots.
void work(const client::Home& home, const Settings& settings,
          const std::function<void(const std::string& name, std::int64_t slots)>& ready);

}  // namespace skep::node
