#include "wire/content.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

namespace skep::wire {
namespace {

/// On a 32-bit device a larger size would be cut short. As a lack of memory, it sends a task
/// elsewhere.
std::size_t addressable(std::int64_t size) {
  if (!std::in_range<std::ptrdiff_t>(size)) throw std::bad_alloc();
  return static_cast<std::size_t>(size);
}

void require_within(std::int64_t start, std::int64_t count, std::int64_t size) {
  if (start < 0 || count < 0 || start > size || count > size - start) {
    throw BadInput(fmt::format("{} bytes from {} do not lie within {}", count, start, size));
  }
}

std::string cut(const Bytes& bytes, std::int64_t start, std::int64_t count) {
  require_within(start, count, std::ssize(bytes.data));
  return bytes.data.substr(static_cast<std::size_t>(start), static_cast<std::size_t>(count));
}

}  // namespace

Piece Piece::of(std::string data) { return {.size = std::ssize(data), .bytes = {std::move(data)}}; }

Piece Piece::slice(std::int64_t start, std::int64_t count) const {
  if (!blob) return of(cut(bytes, start, count));
  require_within(start, count, size);
  return {.blob = blob, .offset = offset + start, .size = count};
}

Content Content::of(std::string data) {
  return {.size = std::ssize(data), .bytes = {std::move(data)}};
}

Content Content::of_file(std::string path, std::int64_t offset, std::int64_t size,
                         FileVersion version) {
  return {.path = {std::move(path)}, .offset = offset, .size = size, .version = version};
}

Content Content::of_input(const File& file) {
  const FileVersion version = file.settled_version();
  return of_file(file.path(), 0, file.size(), version);
}

Content Content::slice(std::int64_t start, std::int64_t count) const {
  if (!in_file()) return of(cut(bytes, start, count));
  require_within(start, count, size);
  return of_file(path.data, offset + start, count, version);
}

std::string Content::read() const {
  if (!in_file()) return bytes.data;
  std::string data(addressable(size), '\0');
  const File file = File::open(path.data);
  file.read_at(offset, data);
  file.require_version(version);
  return data;
}

void Content::read_chunks(const std::function<void(std::string_view)>& take) const {
  if (!in_file()) return take(bytes.data);
  constexpr std::int64_t kStep = 128 << 10;
  const File file = File::open(path.data);
  std::string buffer;
  for (std::int64_t done = 0; done < size; done += kStep) {
    buffer.resize(static_cast<std::size_t>(std::min(kStep, size - done)));
    file.read_at(offset + done, buffer);
    file.require_version(version);
    take(buffer);
  }
}

void Content::copy_to(const File& file) const {
  if (!in_file()) return file.write(bytes.data);
  const File source = File::open(path.data);
  file.copy_from(source, offset, size);
  source.require_version(version);
}

void Content::require_unchanged() const {
  if (version != FileVersion::unknown) File::open(path.data).require_version(version);
}

Mapped::Mapped(const Content& content) {
  constexpr std::int64_t kAlignment = 8;
  const std::size_t size = addressable(content.size);
  if (!content.in_file()) {
    copy_.assign(content.bytes.data.begin(), content.bytes.data.end());
  } else if (content.size <= kInlineBytes || content.offset % kAlignment != 0) {
    copy_.resize(size);
    File::open(content.path.data).read_at(content.offset, copy_);
  } else {
    const File file = File::open(content.path.data);
    file.require_size(content.offset + content.size);  // Or touching the end would be SIGBUS.
    const auto skip = static_cast<std::size_t>(content.offset % sysconf(_SC_PAGESIZE));
    void* start = mmap(nullptr, skip + size, PROT_READ, MAP_SHARED, file.descriptor(),
                       content.offset - static_cast<std::int64_t>(skip));
    if (start == MAP_FAILED) throw_errno("map", content.path.data);
    mapping_ = {static_cast<char*>(start), skip + size};
    bytes_ = {mapping_.data() + skip, size};
    return;
  }
  bytes_ = {copy_.data(), copy_.size()};
}

Mapped::Mapped(Mapped&& other) noexcept
    : mapping_(std::exchange(other.mapping_, {})),
      copy_(std::move(other.copy_)),
      bytes_(std::exchange(other.bytes_, {})) {}

Mapped::~Mapped() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

}  // namespace skep::wire
