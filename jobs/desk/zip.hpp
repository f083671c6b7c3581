#pragma once

#include <string>

namespace skep::jobs::desk {

/// Writes the files in and below `folder` to a zip archive, which is what a phone can open.
/// Nothing is compressed.
void write_zip(const std::string& folder, const std::string& archive);

}  // namespace skep::jobs::desk
