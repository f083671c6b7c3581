#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace skep::wire {

/// Throws `Error` saying "cannot VERB PATH: " and `errno` in words. A full disk is `Code::full`,
/// and one that cannot be read `Code::damaged`.
[[noreturn]] void throw_errno(std::string_view verb, std::string_view path);

/// Stands for one state of one file. It changes with any write, and when another file takes the
/// name, even if the size and the modification time are put back.
enum class FileVersion : std::int64_t { unknown };

/// An open file. Every operation does all that was asked, or throws an `Error` naming the path.
class File {
 public:
  File() = default;
  /// Takes over `descriptor`. `path` is only for messages.
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// For reading.
  static File open(const std::string& path);
  /// For reading and writing: an empty file, in place of any that is there.
  static File create(const std::string& path, unsigned mode = 0600);
  /// For reading and writing: the file that is there, or an empty one.
  static File open_or_create(const std::string& path);

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// A path that leads to this very file for as long as it is open, whatever becomes of its name.
  [[nodiscard]] std::string open_path() const;
  [[nodiscard]] std::int64_t size() const;
  void require_size(std::int64_t least) const;
  [[nodiscard]] FileVersion version() const;
  /// The same, for a file that someone else may be writing. A file's clock moves in ticks of some
  /// milliseconds, and a second write within one tick would not show. So this waits out the tick.
  [[nodiscard]] FileVersion settled_version() const;
  /// Throws `Code::damaged` if the file has another version now. Any matches `unknown`.
  void require_version(FileVersion expected) const;
  /// Moves its modification time some seconds back, so that the very next write shows.
  void backdate() const;

  void read_at(std::int64_t offset, std::span<char> buffer) const;
  /// Everything from the current position on. Works on pipes too.
  [[nodiscard]] std::string read_to_end() const;
  /// The same, in runs as they arrive.
  void read_chunks(const std::function<void(std::string_view)>& take) const;
  void write_at(std::int64_t offset, std::string_view data) const;
  /// Writes at the current position. Works on pipes too.
  void write(std::string_view data) const;
  /// Writes `size` bytes of `source`, from `offset`, at the current position, in bounded memory.
  void copy_from(const File& source, std::int64_t offset, std::int64_t size) const;
  void sync() const;

 private:
  int descriptor_ = -1;
  std::string path_;
};

/// A file that appears under its name whole or not at all.
class PendingFile {
 public:
  /// Makes a hidden file beside `path`, so an unwritable place shows at once, as `BadInput`.
  /// A link is followed. A device or pipe, such as /dev/null, is written in place.
  explicit PendingFile(const std::string& path, unsigned mode = 0666);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  /// Removes the hidden file, unless it was published.
  ~PendingFile();

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  void publish();
  /// The same, and it survives a power cut.
  void publish_synced();

 private:
  std::string path_;
  std::string hidden_;
  bool nameless_ = false;
  File file_;
};

/// A fresh private folder, removed with all that it holds on destruction. If its process is killed,
/// the next one that is made beside it removes it.
class TempFolder {
 public:
  /// Within `parent`, or else $TMPDIR, or else /var/tmp: /tmp is memory on many systems.
  explicit TempFolder(const std::string& parent = {});
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const;

 private:
  std::string path_;
  File lock_;
};

/// Makes `path` and its parents, for the owner alone.
void make_folders(const std::string& path);
/// The same, and they survive a power cut.
void make_synced_folders(const std::string& path);

/// Removes a file or a tree of any depth, read-only folders included. What cannot be removed stays.
void remove_tree(const std::string& path);
/// Makes the names in a folder survive a power cut.
void sync_folder(const std::string& path);
/// Bytes that this user may still write on the disk that holds `path`.
std::int64_t free_bytes(const std::string& path);

}  // namespace skep::wire
