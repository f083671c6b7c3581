#pragma once

#include "space/blob_service.hpp"
#include "space/engine.hpp"

namespace skep::node {

/// Throws `wire::Error` unless a guest may make this request. All that is not listed is refused:
///
/// - reading the guests' patches, and its own presence and reputation;
/// - writing its own presence, as a guest that at most executes;
/// - claiming the tasks of runs that have a guests' patch, and renewing or ending its own claims;
/// - reading the blobs that its claimed tasks name, and uploading while it holds a task;
/// - reporting, in its own name, on a task that it holds, with blobs that it uploaded in full.
void permit_guest(const std::string& guest, const wire::RequestBody& request, space::Engine& engine,
                  const space::BlobService& blobs);

}  // namespace skep::node
