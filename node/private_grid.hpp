#pragma once

#include "client/client.hpp"

namespace skep::node {

/// Starts a whole grid inside this process, for as long as the client lasts. It listens on no
/// port, syncs nothing, reads its inputs where they lie, and runs commands. Its files go to
/// `folder`, which the caller removes afterwards. The home's config.toml applies.
client::Client start_private_grid(const std::string& folder,
                                  const std::vector<std::string>& kernels);

}  // namespace skep::node
