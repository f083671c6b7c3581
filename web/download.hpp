#pragma once

#include "web/call.hpp"

namespace skep::web {

/// Sends the content as a file to be saved, never as something for the browser to show. `version`
/// must change whenever the content does; with one, a cut download can be resumed by range.
void send_download(const Call& call, const wire::Content& content, const std::string& name,
                   const std::string& version);

}  // namespace skep::web
