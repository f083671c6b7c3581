#pragma once

// Having `skep serve` or `skep work` start at boot. A port replaces service_linux.cpp.

#include "client/home.hpp"

namespace skep::node {

/// `command` is "serve" or "work". It runs with these options, this home and PATH, and in this
/// folder, as a unit of this user's systemd. Returns the unit's name once it is running. Throws
/// `wire::Error`.
std::string install_service(const client::Home& home, const std::string& command,
                            const std::vector<std::string>& options);

/// Throws `wire::Error` if there is no systemd for this user, so that no invitation is wasted.
void require_service_manager();
/// Throws `wire::Error`, saying what to do, unless this user's services start without a login.
void see_that_services_start_at_boot();

/// Stops it too. The home stays as it is.
void remove_service(const std::string& command);

}  // namespace skep::node
