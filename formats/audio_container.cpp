#include "formats/audio_container.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/bytes.hpp"
#include "wire/text.hpp"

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

/// Looks at what follows the sound, which should be further chunks or a short tag.
std::vector<std::string> check_rest(const Source& source, const Container& container,
                                    std::int64_t end) {
  constexpr std::int64_t kLongestTag = 1 << 10;
  const std::string name =
      source.bytes(end + end % std::min<std::int64_t>(container.alignment, 2), 4);
  if (name == container.magic) {
    source.refuse(
        "a second header follows its sound, as when recordings are joined with cat, or SoX writes "
        "this format to a pipe; convert it with a program that joins them, or write it to a file");
  }
  const auto is_letter = [](char c) { return c >= ' ' && c <= '~'; };
  if (source.size - end <= kLongestTag || std::ranges::all_of(name.substr(0, 3), is_letter))
    return {};
  return {source.note(fmt::format(
      "left out {} after the sound that its header declares; the recorder may have been cut off",
      wire::plural(source.size - end, "byte")))};
}

std::vector<std::string> check_chunks(const Source& source, const Container& container) {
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
      require_sound(source, at, length);
      // A recorder that never closed its file has left the length at nothing, or at the most.
      if (is_placeholder(length)) length = 0;
      if (length == 0 && source.bytes(at, 4) != container.magic) return {};
      return check_rest(source, container, at + static_cast<std::int64_t>(length));
    }
    if (length > static_cast<std::uint64_t>(source.size)) break;
    at += static_cast<std::int64_t>(length);
    at += (container.alignment - at % container.alignment) % container.alignment;
  }
  return {};
}

}  // namespace

std::vector<std::string> check_audio_container(const Source& source) {
  const std::string magic = source.bytes(0, 4);
  if (magic == ".snd") {
    require_sound(source, static_cast<std::int64_t>(big_endian(source.bytes(4, 4))),
                  big_endian(source.bytes(8, 4)));
  }
  for (const Container& container : kContainers) {
    if (magic == container.magic) return check_chunks(source, container);
  }
  return {};
}

bool occurs_again(const Source& source, std::string_view marker) {
  constexpr std::int64_t kStep = 1 << 20;
  int count = 0;
  for (std::int64_t start = 0; start < source.size && count < 2; start += kStep) {
    const std::string run = source.bytes(start, kStep + std::ssize(marker) - 1);
    for (std::size_t at = 0; (at = run.find(marker, at)) != std::string::npos; ++at) ++count;
  }
  return count > 1;
}

}  // namespace skep::formats
