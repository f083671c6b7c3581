#pragma once

#include "jobs/context.hpp"

namespace skep::worker {

/// The file that $SKEP_CHECKPOINT names, for the length of one command. It has a folder to itself,
/// so that the command can write a new one beside it and rename that.
class CheckpointFile {
 public:
  /// It starts as the last saved copy, or absent.
  explicit CheckpointFile(jobs::Context& context);
  ~CheckpointFile();

  [[nodiscard]] std::string path() const { return folder_ + "/state"; }
  /// Saves a copy if the command has replaced it. Otherwise tells the context that there is none.
  void save_if_changed();

 private:
  jobs::Context& context_;
  std::string folder_;
  /// The inode, size and time that it had when last saved.
  std::array<std::int64_t, 4> stamp_{};
};

}  // namespace skep::worker
