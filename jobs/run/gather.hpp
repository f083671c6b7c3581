#pragma once

// Finding the files that the user named. These throw `wire::BadInput` for one that cannot be read.
// What they pass over, such as a socket in a folder, gets a line in `notes`.

#include <set>

#include "jobs/run/bundle.hpp"

namespace skep::jobs::run {

/// Which of the files and folders whose names start with a dot a walk takes.
struct HiddenFiles {
  bool all = false;
  /// These paths were named, and so were the folders that lead to them.
  std::set<std::string> named;
};

/// The items of `--each`, with folders walked in order of name. A relative path keeps its name.
/// An absolute one, or one that climbs with `..`, is named from below the common parent of all
/// such.
std::vector<LocalFile> gather_items(const std::vector<std::string>& paths,
                                    const HiddenFiles& hidden, std::vector<std::string>& notes);

/// The files and folders of `--send`, each path named by its last component.
std::vector<LocalFile> gather_sent(const std::vector<std::string>& paths, const HiddenFiles& hidden,
                                   std::vector<std::string>& notes);

}  // namespace skep::jobs::run
