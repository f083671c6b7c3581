#include "worker/commands/checkpoint_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "wire/file.hpp"
#include "worker/commands/workspace.hpp"

namespace skep::worker {
namespace {

std::optional<std::array<std::int64_t, 4>> stamp_of(const wire::File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return {{static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
           status.st_ctim.tv_nsec}};
}

}  // namespace

CheckpointFile::CheckpointFile(jobs::Context& context)
    : context_(context), folder_(context.workshop() + "/checkpoint") {
  wire::make_folders(folder_);
  if (const std::optional<wire::Content>& saved = context.checkpoint()) {
    const auto file = wire::File::create(path());
    saved->copy_to(file);
    stamp_ = stamp_of(file).value();
  }
}

CheckpointFile::~CheckpointFile() {
  // Making a folder is a good part of what a short command costs, so an untouched one is kept.
  std::error_code unreadable;
  if (!is_private_folder(folder_) || !std::filesystem::is_empty(folder_, unreadable))
    wire::remove_tree(folder_);
}

void CheckpointFile::save_if_changed() {
  // Once open, it is one whole version even if the command replaces it meanwhile.
  const wire::File file(open(path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), path());
  const auto stamp = stamp_of(file);
  if (!stamp || *stamp == stamp_) return context_.skip_checkpoint();
  const std::string copy = context_.scratch_path();
  try {
    wire::File::create(copy).copy_from(file, 0, file.size());
  } catch (const wire::Error&) {
    // It is being written in place, or the disk is full. The last copy stays good.
    wire::remove_tree(copy);
    return context_.skip_checkpoint();
  }
  stamp_ = *stamp;
  context_.save_checkpoint_file(copy);
}

}  // namespace skep::worker
