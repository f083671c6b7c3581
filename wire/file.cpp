#include "wire/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "wire/error.hpp"
#include "wire/text.hpp"
#include "wire/value.hpp"

namespace skep::wire {
namespace {

namespace fs = std::filesystem;

File open_with(const std::string& path, int flags, unsigned mode, std::string_view verb) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) throw_errno(verb, path);
  return {descriptor, path};
}

/// Repeats a system call that a signal interrupted, and returns its count.
std::size_t transferred(const auto& call, std::string_view verb, const std::string& path) {
  for (;;) {
    const ssize_t count = call();
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw_errno(verb, path);
  }
}

[[noreturn]] void throw_shrunk(const std::string& path) {
  throw Error(Code::damaged, fmt::format("{} is shorter than it was", printable(path)));
}

struct stat status_of(const File& file) {
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) throw_errno("examine", file.path());
  return status;
}

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Names are relative to an open folder, so a tree may be deeper than a path can be long.
void remove_from(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0 || (errno != EISDIR && errno != EPERM)) return;
  if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOTDIR) return;
  fchmodat(parent, name, 0700, 0);
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(
      fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view child = entry->d_name;
    if (child != "." && child != "..") remove_from(dirfd(folder.get()), entry->d_name);
  }
  unlinkat(parent, name, AT_REMOVEDIR);
}

constexpr std::string_view kTempPrefix = "skep-scratch-";
constexpr std::size_t kRandomLetters = 6;

File open_folder(const std::string& path) {
  return {::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), path};
}

/// Removes this user's temporary folders whose processes were killed, and so hold no lock on them.
void remove_abandoned(const fs::path& place) {
  std::error_code error;
  for (fs::directory_iterator entry(place, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kTempPrefix) || name.size() != kTempPrefix.size() + kRandomLetters)
      continue;
    const File folder = open_folder(entry->path());
    struct flock wanted {
      .l_type = F_WRLCK
    };
    if (fcntl(folder.descriptor(), F_OFD_GETLK, &wanted) == 0 && wanted.l_type == F_UNLCK &&
        status_of(folder).st_uid == geteuid())
      remove_tree(folder.path());
  }
}

std::string proc_name(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

std::string parent_of(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

}  // namespace

void throw_errno(std::string_view verb, std::string_view path) {
  const int number = errno;
  throw Error(number == ENOSPC || number == EDQUOT ? Code::full
              : number == EIO                      ? Code::damaged
                                                   : Code::failed,
              fmt::format("cannot {} {}: {}", verb, printable(path),
                          std::generic_category().message(number)));
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open(const std::string& path) { return open_with(path, O_RDONLY, 0, "read"); }

File File::create(const std::string& path, unsigned mode) {
  return open_with(path, O_RDWR | O_CREAT | O_TRUNC, mode, "write");
}

File File::open_or_create(const std::string& path) {
  return open_with(path, O_RDWR | O_CREAT, 0600, "write");
}

std::string File::open_path() const { return proc_name(descriptor_); }

std::int64_t File::size() const { return status_of(*this).st_size; }

FileVersion File::version() const {
  const struct stat status = status_of(*this);
  std::uint64_t mixed = mix_hash(status.st_dev, status.st_ino);
  for (const std::int64_t part : {std::int64_t{status.st_size}, since_epoch(status.st_mtim).count(),
                                  since_epoch(status.st_ctim).count()}) {
    mixed = mix_hash(mixed, static_cast<std::uint64_t>(part));
  }
  return FileVersion{static_cast<std::int64_t>(mixed | 1)};
}

FileVersion File::settled_version() const {
  timespec resolution{};
  clock_getres(CLOCK_REALTIME_COARSE, &resolution);
  // The clock that stamps files can lag by a tick, so it takes two to be past any stamp.
  const auto ticks = 2 * since_epoch(resolution);
  const auto age =
      std::chrono::system_clock::now().time_since_epoch() - since_epoch(status_of(*this).st_ctim);
  if (abs(age) < ticks) std::this_thread::sleep_for(ticks - age);
  const FileVersion settled = version();
  // One long write sets the times as it begins. This takes the file's lock, and so waits for it.
  const off_t position = lseek(descriptor_, 0, SEEK_CUR);
  lseek(descriptor_, 0, SEEK_DATA);
  lseek(descriptor_, position, SEEK_SET);
  return settled;
}

void File::require_version(FileVersion expected) const {
  if (expected == FileVersion::unknown || version() == expected) return;
  throw Error(Code::damaged, fmt::format("{} changed while it was being read", printable(path_)));
}

void File::backdate() const {
  const timespec earlier{.tv_sec = std::time(nullptr) - 10};
  futimens(descriptor_, std::array{earlier, earlier}.data());
}

void File::require_size(std::int64_t least) const {
  if (size() < least) throw_shrunk(path_);
}

void File::read_at(std::int64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const std::size_t count = transferred(
        [&] { return pread(descriptor_, buffer.data(), buffer.size(), offset); }, "read", path_);
    if (count == 0) throw_shrunk(path_);
    buffer = buffer.subspan(count);
    offset += static_cast<std::int64_t>(count);
  }
}

std::string File::read_to_end() const {
  std::string data;
  read_chunks([&](std::string_view chunk) { data += chunk; });
  return data;
}

void File::read_chunks(const std::function<void(std::string_view)>& take) const {
  std::array<char, 64 << 10> buffer;
  const auto read_some = [&] { return read(descriptor_, buffer.data(), buffer.size()); };
  while (const std::size_t count = transferred(read_some, "read", path_)) {
    take({buffer.data(), count});
  }
}

void File::write_at(std::int64_t offset, std::string_view data) const {
  while (!data.empty()) {
    const std::size_t count = transferred(
        [&] { return pwrite(descriptor_, data.data(), data.size(), offset); }, "write", path_);
    data.remove_prefix(count);
    offset += static_cast<std::int64_t>(count);
  }
}

void File::write(std::string_view data) const {
  while (!data.empty()) {
    data.remove_prefix(transferred([&] { return ::write(descriptor_, data.data(), data.size()); },
                                   "write", path_));
  }
}

void File::copy_from(const File& source, std::int64_t offset, std::int64_t size) const {
  constexpr std::int64_t kStep = 1 << 20;
  const std::int64_t end = offset + size;
  // The kernel's own copy shares blocks where the file system can. Where it declines (a pipe,
  // another disk) or fails, the plain loop carries on from there and reports any real error.
  off_t position = offset;
  while (position < end) {
    const auto count = static_cast<std::size_t>(std::min<std::int64_t>(end - position, 1 << 30));
    if (copy_file_range(source.descriptor_, &position, descriptor_, nullptr, count, 0) <= 0) break;
  }
  std::vector<char> buffer;
  for (; position < end; position += std::ssize(buffer)) {
    buffer.resize(static_cast<std::size_t>(std::min<std::int64_t>(end - position, kStep)));
    source.read_at(position, buffer);
    write({buffer.data(), buffer.size()});
  }
}

void File::sync() const {
  if (fsync(descriptor_) != 0) throw_errno("sync", path_);
}

PendingFile::PendingFile(const std::string& path, unsigned mode) : path_(path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  try {
    if (path.empty() || (fs::exists(status) && !fs::is_regular_file(status))) {
      file_ = open_with(path, O_WRONLY, 0, "write");
      return;
    }
    if (fs::exists(status)) {
      if (access(path.c_str(), W_OK) != 0) throw_errno("write", path);
      if (fs::is_symlink(path)) path_ = fs::canonical(path);
      mode = static_cast<unsigned>(status.permissions());
    }
    hidden_ = fmt::format("{}/.skep-{:08x}.part", parent_of(path_), std::random_device()());
    // A file with no name leaves nothing behind if this process is killed. Not every disk has them.
    int descriptor = ::open(parent_of(path_).c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (descriptor >= 0 && access(proc_name(descriptor).c_str(), F_OK) != 0) {
      close(std::exchange(descriptor, -1));
    }
    nameless_ = descriptor >= 0;
    if (!nameless_)
      descriptor = ::open(hidden_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) throw_errno("write", path);
    file_ = File(descriptor, path);
  } catch (const Error& error) {
    throw BadInput(error.what());
  }
}

PendingFile::~PendingFile() {
  if (!hidden_.empty()) unlink(hidden_.c_str());
}

void PendingFile::publish() {
  if (std::exchange(nameless_, false) &&
      linkat(AT_FDCWD, proc_name(file_.descriptor()).c_str(), AT_FDCWD, hidden_.c_str(),
             AT_SYMLINK_FOLLOW) != 0) {
    throw_errno("write", path_);
  }
  if (!hidden_.empty() && rename(hidden_.c_str(), path_.c_str()) != 0) throw_errno("write", path_);
  hidden_.clear();
}

void PendingFile::publish_synced() {
  if (hidden_.empty()) return;
  file_.sync();
  publish();
  sync_folder(parent_of(path_));
}

TempFolder::TempFolder(const std::string& parent) {
  const char* chosen = std::getenv("TMPDIR");
  const fs::path place = fs::absolute(!parent.empty()                        ? parent
                                      : chosen != nullptr && *chosen != '\0' ? chosen
                                                                             : "/var/tmp");
  remove_abandoned(place);
  // It gets its name only once it is locked, or another process would take it for an abandoned one.
  constexpr std::string_view kUnlocked = "new-";
  path_ = place / fmt::format("{}{}XXXXXX", kTempPrefix, kUnlocked);
  if (mkdtemp(path_.data()) == nullptr) throw_errno("make a folder in", place.string());
  lock_ = open_folder(path_);
  struct flock held {
    .l_type = F_RDLCK
  };
  std::string named = path_;
  named.erase(named.size() - kRandomLetters - kUnlocked.size(), kUnlocked.size());
  if (fcntl(lock_.descriptor(), F_OFD_SETLK, &held) == 0 &&
      renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, named.c_str(), RENAME_NOREPLACE) == 0)
    path_ = std::move(named);
}

TempFolder::~TempFolder() { remove_tree(path_); }

std::string TempFolder::operator/(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

void make_folders(const std::string& path) {
  int result = mkdir(path.c_str(), 0700);
  if (result != 0 && errno == ENOENT && parent_of(path) != path) {
    make_folders(parent_of(path));
    result = mkdir(path.c_str(), 0700);
  }
  if (result != 0 && errno != EEXIST) throw_errno("make the folder", path);
}

void make_synced_folders(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return;
  if (path.ends_with('/')) return make_synced_folders(path.substr(0, path.size() - 1));
  if (parent_of(path) != path) make_synced_folders(parent_of(path));
  make_folders(path);
  sync_folder(parent_of(path));
}

void remove_tree(const std::string& path) { remove_from(AT_FDCWD, path.c_str()); }

void sync_folder(const std::string& path) { File::open(path).sync(); }

std::int64_t free_bytes(const std::string& path) {
  struct statvfs status {};
  if (statvfs(path.c_str(), &status) != 0) throw_errno("examine", path);
  return static_cast<std::int64_t>(status.f_bavail) * static_cast<std::int64_t>(status.f_frsize);
}

}  // namespace skep::wire
