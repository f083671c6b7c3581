// Preloaded into a process, this keeps a record of exactly what POSIX promises will survive a power
// cut: each file's content, and each folder's names, as of its own last sync.
//
//   SKEP_TEST_RECORD   the folder for the record, which has one file for each inode
//   SKEP_TEST_CUT_AT   the process dies in place of its sync with this number

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <mutex>
#include <string>

namespace {

struct Inode {
  bool is_folder = false;
  /// Numbers are used again, so its time of birth is part of it.
  std::string name;
};

Inode inode_of(int folder, const char* name) {
  struct statx status {};
  if (statx(folder, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO | STATX_BTIME,
            &status) != 0)
    return {};
  return {S_ISDIR(status.stx_mode), std::to_string(status.stx_ino) + "-" +
                                        std::to_string(status.stx_btime.tv_sec) + "-" +
                                        std::to_string(status.stx_btime.tv_nsec)};
}

void record_names(int folder, int record) {
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/self/fd/" + std::to_string(folder))) {
    const std::string name = entry.path().filename();
    const Inode inode = inode_of(folder, name.c_str());
    if (!inode.name.empty())
      dprintf(record, "%s %s %s\n", inode.is_folder ? "folder" : "file", inode.name.c_str(),
              name.c_str());
  }
}

int record_sync(int descriptor) {
  static std::mutex mutex;
  static int syncs = 0;
  const std::lock_guard lock(mutex);
  const char* cut_at = std::getenv("SKEP_TEST_CUT_AT");
  if (cut_at != nullptr && ++syncs == std::atoi(cut_at)) kill(getpid(), SIGKILL);

  const std::string folder = std::getenv("SKEP_TEST_RECORD");
  const std::string draft = folder + "/draft-" + std::to_string(getpid());
  const int record = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  const Inode inode = inode_of(descriptor, "");
  if (inode.is_folder) record_names(descriptor, record);
  for (off_t offset = 0; !inode.is_folder && sendfile(record, descriptor, &offset, 1 << 30) > 0;) {
  }
  close(record);
  return rename(draft.c_str(), (folder + "/" + inode.name).c_str());
}

}  // namespace

extern "C" int fsync(int fd) { return record_sync(fd); }
extern "C" int fdatasync(int fildes) { return record_sync(fildes); }
