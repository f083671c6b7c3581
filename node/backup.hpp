#pragma once

// A server's home as one file, and back. docs/reliability.md has the format.

#include <functional>
#include "client/home.hpp"
#include "node/archived.hpp"

namespace skep::node {

/// Checks a server's database and all of its blobs. The server may be running, and is then asked to
/// mend the damaged ones. `scratch` is an empty folder. Throws `wire::Error` if the database is
/// bad.
Holdings check_server(const client::Home& home, const std::string& scratch);

/// The server may be running, and is not held up. The backup has all that was acknowledged before
/// the call. It is checked, and appears whole or not at all. `make_scratch` gives an empty folder
/// within the one that it is given, and the caller removes that.
Holdings back_up(const client::Home& home, const std::string& path,
                 const std::function<std::string(const std::string& parent)>& make_scratch);

/// Throws `wire::BadInput`, and leaves the home empty, unless it is empty and the backup is sound.
Holdings restore(const client::Home& home, const std::string& path);

/// Throws `wire::BadInput` if a restore was killed with only some of its files in place.
void refuse_half_restored(const client::Home& home);

}  // namespace skep::node
