#pragma once

#include <functional>
#include <optional>

#include "wire/fields.hpp"
#include "wire/file.hpp"

namespace skep::wire {

/// Data no larger than this travels inside its tuple, which is cheaper than a blob.
inline constexpr std::int64_t kInlineBytes = 8 << 10;

/// Data as tuples name it, anywhere in the grid: a range of a blob, or a few bytes in place.
struct Piece {
  std::optional<BlobRef> blob;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  Bytes bytes;  ///< The data, if there is no blob.
  SKEP_TERSE
  SKEP_FIELDS(blob, offset, size, bytes)

  static Piece of(const BlobRef& blob) { return {.blob = blob, .size = blob.size}; }
  static Piece of(std::string data);

  /// `count` bytes from `start`. Throws `BadInput` if they are not all within this piece.
  [[nodiscard]] Piece slice(std::int64_t start, std::int64_t count) const;
  bool operator==(const Piece&) const = default;
};

/// Data as this device holds it: a range of a file, or bytes in memory.
struct Content {
  Bytes path;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  Bytes bytes;  ///< The data, if there is no path.
  /// The file was made only to be sent, so whoever stores it may move or delete it.
  bool disposable = false;
  /// If it is known, reading throws `Code::damaged` rather than give bytes of any other version.
  FileVersion version{};
  SKEP_TERSE
  SKEP_FIELDS(path, offset, size, bytes, disposable, version)

  static Content of(std::string data);
  static Content of_file(std::string path, std::int64_t offset, std::int64_t size,
                         FileVersion version = {});
  /// All of a file that is not Skep's own, as it is now.
  static Content of_input(const File& file);

  [[nodiscard]] bool in_file() const { return !path.data.empty(); }
  /// `count` bytes from `start`. Throws `BadInput` if they are not all within this content.
  [[nodiscard]] Content slice(std::int64_t start, std::int64_t count) const;
  /// A copy of the data. Throws `Error` if the file is gone or has shrunk.
  [[nodiscard]] std::string read() const;
  /// The same, in runs of bounded size.
  void read_chunks(const std::function<void(std::string_view)>& take) const;
  /// Writes the data at the file's current position, in bounded memory.
  void copy_to(const File& file) const;
  /// For a reader that has used the file by other means, such as `Mapped`. Throws as reading would.
  void require_unchanged() const;
};

/// Content made addressable without a copy. The bytes are aligned for doubles.
class Mapped {
 public:
  explicit Mapped(const Content& content);
  Mapped(Mapped&& other) noexcept;
  Mapped& operator=(Mapped&& other) = delete;
  ~Mapped();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::span<char> mapping_;
  std::vector<char> copy_;
  std::string_view bytes_;
};

/// Suitably aligned bytes, seen as the numbers that they hold.
template <class T>
std::span<const T> view_as(std::string_view bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Numbers, seen as their bytes.
template <class T, std::size_t N>
std::string_view bytes_of(std::span<T, N> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

}  // namespace skep::wire
