#pragma once

// Finding the files that the user named. These throw `wire::BadInput` for one that cannot be read.
// What they pass over, such as a socket in a folder, gets a line in `notes`.

#include "jobs/run/bundle.hpp"

namespace skep::jobs::run {

/// The items of `--each`, with folders walked in order of name. A relative path keeps its name.
/// An absolute one, or one that climbs with `..`, is named from below the common parent of all
/// such.
std::vector<LocalFile> gather_items(const std::vector<std::string>& paths,
                                    std::vector<std::string>& notes);

/// The files and folders of `--send`, each path named by its last component.
std::vector<LocalFile> gather_sent(const std::vector<std::string>& paths,
                                   std::vector<std::string>& notes);

}  // namespace skep::jobs::run
