#pragma once

// Finding the files that the user named. These throw `wire::BadInput` for one that cannot be read.
// What they pass over, such as a socket in a folder, gets a line in `notes`.

#include <set>

#include "jobs/run/bundle.hpp"

namespace skep::jobs::run {

/// What a walk leaves out.
struct WalkRules {
  /// It takes the files and folders whose names start with a dot.
  bool hidden = false;
  /// It takes these in any case, since they were named, and so the folders that lead to them.
  std::set<std::string> named;
  /// The job's output folder, which would feed one run's results to the next.
  std::string output;
};

/// The items of `--each`, with folders walked in order of name. A relative path keeps its name.
/// An absolute one, or one that climbs with `..`, is named from below the common parent of all
/// such.
std::vector<LocalFile> gather_items(const std::vector<std::string>& paths, const WalkRules& rules,
                                    std::vector<std::string>& notes);

/// Throws `wire::BadInput` if two different files would go by one name.
void require_distinct_names(const std::vector<LocalFile>& items,
                            const std::vector<LocalFile>& sent);

/// The files and folders of `--send`, each path named by its last component.
std::vector<LocalFile> gather_sent(const std::vector<std::string>& paths, const WalkRules& rules,
                                   std::vector<std::string>& notes);

}  // namespace skep::jobs::run
