#pragma once

#include "space/engine.hpp"
#include "wire/keys.hpp"

namespace skep::node {

/// Throws `wire::Error` unless a pilot may make this request. Others can read a pilot's key, so it
/// is good only for doing tasks. All that is not listed is refused:
///
/// - reading the patches, the presences, the servers' addresses, and its own reputation;
/// - writing its own presence, as a device that at most executes;
/// - claiming the tasks of runs that it may work on, and renewing or ending its own claims;
/// - in those runs, reading the order and letters, keeping checkpoints and news, and reporting in
/// its own name;
/// - uploading blobs, and reading those whose hashes it knows.
///
/// One that launches pilots may also list the members, invite pilots, and revoke those and itself.
void permit_pilot(const std::string& pilot, const wire::PublicKey& key,
                  const wire::RequestBody& request, space::Engine& engine);

}  // namespace skep::node
