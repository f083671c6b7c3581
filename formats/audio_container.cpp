#include "formats/audio_container.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/bytes.hpp"

namespace skep::formats {
namespace {

/// A format made of chunks that each begin with a name and a length.
struct Container {
  std::string_view magic;
  std::int64_t first_chunk;
  std::size_t name_bytes;
  std::size_t length_bytes;
  std::uint64_t (*read_length)(std::string_view);
  bool length_counts_header;
  std::int64_t alignment;
  std::string_view sound_chunk;
};

constexpr auto kContainers = std::to_array<Container>({
    {"RIFF", 12, 4, 4, little_endian, false, 2, "data"},
    {"RIFX", 12, 4, 4, big_endian, false, 2, "data"},
    {"RF64", 12, 4, 4, little_endian, false, 2, "data"},
    {"riff", 40, 16, 8, little_endian, true, 8, "data"},
    {"FORM", 12, 4, 4, big_endian, false, 2, "SSND"},
    {"caff", 8, 4, 8, big_endian, false, 1, "data"},
});

/// A program that writes to a pipe cannot go back to fill in the length. It leaves a number at or
/// just below the largest that the field holds, signed or not.
bool is_placeholder(std::uint64_t length) {
  return (length >= 0x7f000000 && length <= 0x80000000) ||
         (length >= 0xffff0000 && length <= 0xffffffff) || length >= std::uint64_t{1} << 62;
}

void require_sound(const Source& source, std::int64_t start, std::uint64_t length) {
  const std::int64_t present = std::max<std::int64_t>(source.size - start, 0);
  if (is_placeholder(length) || length <= static_cast<std::uint64_t>(present)) return;
  source.refuse(
      fmt::format("the file is truncated: its header promises {} bytes of sound, and it has {}",
                  length, present));
}

void check_chunks(const Source& source, const Container& container) {
  constexpr int kMostChunks = 1000;
  const auto header_bytes =
      static_cast<std::int64_t>(container.name_bytes + container.length_bytes);
  std::int64_t at = container.first_chunk;
  for (int chunk = 0; chunk < kMostChunks && at + header_bytes <= source.size; ++chunk) {
    const std::string header = source.bytes(at, header_bytes);
    std::uint64_t length = container.read_length(header.substr(container.name_bytes));
    if (container.length_counts_header) length -= header.size();
    at += header_bytes;
    if (header.starts_with(container.sound_chunk)) {
      // RF64 keeps the true length in its first chunk.
      if (container.magic == "RF64") length = little_endian(source.bytes(28, 8));
      return require_sound(source, at, length);
    }
    if (length > static_cast<std::uint64_t>(source.size)) return;
    at += static_cast<std::int64_t>(length);
    at += (container.alignment - at % container.alignment) % container.alignment;
  }
}

/// Ogg declares no length. A whole file ends with a whole page that is marked as the last.
void check_ogg(const Source& source) {
  constexpr std::int64_t kLongestPage = 65307;
  constexpr std::size_t kPageHeader = 27;
  constexpr int kLastPageFlag = 4;
  const std::string tail =
      source.bytes(std::max<std::int64_t>(source.size - 2 * kLongestPage, 0), 2 * kLongestPage);
  constexpr std::string_view kPageStart("OggS\0", 5);
  const std::string_view page =
      std::string_view(tail).substr(std::min(tail.rfind(kPageStart), tail.size()));
  if (page.size() >= kPageHeader && (page[5] & kLastPageFlag) != 0) {
    const auto segments = static_cast<unsigned char>(page[kPageHeader - 1]);
    std::size_t length = kPageHeader + segments;
    for (const char segment : page.substr(kPageHeader, segments)) {
      length += static_cast<unsigned char>(segment);
    }
    if (length <= page.size()) return;
  }
  source.refuse("the file is truncated: its Ogg stream has no last page");
}

}  // namespace

void refuse_if_truncated_audio(const Source& source) {
  const std::string magic = source.bytes(0, 4);
  if (magic == "OggS") return check_ogg(source);
  if (magic == ".snd") {
    return require_sound(source, static_cast<std::int64_t>(big_endian(source.bytes(4, 4))),
                         big_endian(source.bytes(8, 4)));
  }
  for (const Container& container : kContainers) {
    if (magic == container.magic) check_chunks(source, container);
  }
}

}  // namespace skep::formats
