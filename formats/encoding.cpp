#include "formats/encoding.hpp"

#include <algorithm>
#include <cstring>

#include "formats/bytes.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

constexpr std::int64_t kSniffedBytes = 8 << 10;
constexpr std::uint32_t kByteOrderMark = 0xfeff;
constexpr std::uint32_t kReplacement = 0xfffd;

std::uint32_t unit_at(std::string_view bytes, std::size_t at, Encoding encoding) {
  const std::string_view unit = bytes.substr(at, encoding.unit_bytes);
  return static_cast<std::uint32_t>(encoding.big_endian ? big_endian(unit) : little_endian(unit));
}

bool is_text_unit(std::uint32_t unit) {
  constexpr std::uint32_t kDosEndOfFile = 0x1a;
  return (unit >= ' ' && unit <= 0x10ffff) || (unit >= '\t' && unit <= '\r') ||
         unit == kDosEndOfFile;
}

bool reads_as_text(std::string_view head, Encoding encoding) {
  std::size_t units = 0;
  std::size_t ascii = 0;
  bool vouched = false;
  for (std::size_t at = 0; at + encoding.unit_bytes <= head.size(); at += encoding.unit_bytes) {
    const std::uint32_t unit = unit_at(head, at, encoding);
    if (!is_text_unit(unit)) return false;
    ++units;
    if (unit < 0x80 || unit == kByteOrderMark) ++ascii;
    vouched = vouched || unit == kByteOrderMark ||
              (unit < 0x80 && std::strchr("\n\r\t,; ", static_cast<int>(unit)) != nullptr);
  }
  // Any bytes at all make wide characters, but a table of numbers is mostly ASCII. So is a list
  // of single letters with NULs between them, which has no mark, line end or separator.
  return encoding.unit_bytes == 1 || (vouched && ascii > units / 2);
}

void append_utf8(std::string& text, std::uint32_t code) {
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = kReplacement;
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int followers = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80U >> followers | code >> (6 * followers));
  for (int i = followers - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

}  // namespace

std::optional<Encoding> text_encoding(const Source& source) {
  const std::string head = source.bytes(0, kSniffedBytes);
  for (const Encoding encoding : {Encoding{1}, Encoding{2, false}, Encoding{2, true},
                                  Encoding{4, false}, Encoding{4, true}}) {
    if (reads_as_text(head, encoding)) return encoding;
  }
  return std::nullopt;
}

bool is_flawed_text(const Source& source) {
  const std::string head = source.bytes(0, kSniffedBytes);
  const auto is_stray = [](unsigned char byte) { return !is_text_unit(byte); };
  return std::count_if(head.begin(), head.end(), is_stray) <= std::ssize(head) / 50;
}

Source narrowed(const Source& source, Encoding encoding, const std::string& scratch_folder) {
  if (encoding.unit_bytes == 1)
    return {source.name, wire::File::open(source.file.path()), source.size};
  if (source.size % static_cast<std::int64_t>(encoding.unit_bytes) != 0) {
    source.refuse("the file is truncated: it ends within a character");
  }
  constexpr std::int64_t kStep = 1 << 20;
  Source copy{.name = source.name, .file = scratch_file(scratch_folder)};
  std::uint32_t high_surrogate = 0;
  for (std::int64_t offset = 0; offset < source.size; offset += kStep) {
    const std::string wide = source.bytes(offset, kStep);
    std::string text;
    for (std::size_t at = 0; at < wide.size(); at += encoding.unit_bytes) {
      const std::uint32_t unit = unit_at(wide, at, encoding);
      const std::uint32_t high = std::exchange(high_surrogate, unit >> 10 == 0x36 ? unit : 0);
      if (high != 0 && unit >> 10 == 0x37) {
        append_utf8(text, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
        continue;
      }
      if (high != 0) append_utf8(text, kReplacement);
      if (high_surrogate == 0) append_utf8(text, unit);
    }
    copy.file.write(text);
    copy.size += std::ssize(text);
  }
  return copy;
}

std::string as_utf8(std::string_view text) {
  if (wire::is_utf8(text)) return std::string(text);
  std::string converted;
  for (const char byte : text) append_utf8(converted, static_cast<unsigned char>(byte));
  return converted;
}

}  // namespace skep::formats
