#pragma once

#include "client/grid_tuples.hpp"
#include "jobs/runner.hpp"

namespace skep::node {

/// The hidden subcommand with which `skep` is the kernel program of users' commands.
inline constexpr std::string_view kCommandKernelWord = "--command-kernel";

/// The programs that run each of the built-in kinds, which lie beside this one or in its libexec.
jobs::KernelPrograms built_in_kernels();

/// Those, and the kinds of users' `programs`, which it asks and adds to `abilities`.
/// Throws `wire::BadInput` if one is no kernel program, or two have the same kind.
jobs::KernelPrograms kernels_with(const std::vector<std::string>& programs,
                                  client::Abilities& abilities);

/// Notices when a user's program or one of its libraries is rebuilt, and asks what build it is now.
class RebuildWatch {
 public:
  using Rebuilt = std::function<void(const std::map<std::string, client::Build>&)>;
  RebuildWatch(wire::Loop& loop, const std::string& program, Rebuilt rebuilt);

 private:
  using Versions = std::map<std::string, wire::FileVersion>;
  void look();

  wire::Loop& loop_;
  Rebuilt rebuilt_;
  std::string program_;
  /// Of the files of its build, as they were when it was last asked.
  Versions known_;
  wire::Timer timer_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::node
