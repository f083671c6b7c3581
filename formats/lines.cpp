#include "formats/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/limits.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
/// Last come the end-of-file mark of DOS, and the no-break, narrow, zero-width and wide spaces.
constexpr auto kPaddings =
    std::to_array<std::string_view>({" ", "\t", "\f", "\v", kUtf8Mark, "\x1a", "\xc2\xa0",
                                     "\xe2\x80\xaf", "\xe2\x80\x8b", "\xe3\x80\x80"});

bool is_visible_ascii(char c) { return c > ' ' && c <= '~'; }

}  // namespace

bool LineReader::next() {
  std::size_t end = find_ending(start_);
  // An ending has up to three bytes, which must all be in the buffer.
  while (end + 3 > buffer_.size() && refill()) end = find_ending(0);
  if (start_ == buffer_.size()) return false;

  text_ = std::string_view(buffer_).substr(start_, end - start_);
  if (text_.starts_with(kUtf8Mark)) text_.remove_prefix(kUtf8Mark.size());
  // Writing CRLF through a Windows text stream doubles the CR.
  const std::string_view ending = std::string_view(buffer_).substr(end);
  start_ = end + (ending.starts_with("\r\r\n") ? 3 : ending.starts_with("\r\n") ? 2 : 1);
  start_ = std::min(start_, buffer_.size());
  ++number_;
  return true;
}

std::size_t LineReader::find_ending(std::size_t from) {
  if (next_feed_ <= from) next_feed_ = std::min(buffer_.find('\n', from), buffer_.size());
  if (next_return_ <= from) next_return_ = std::min(buffer_.find('\r', from), buffer_.size());
  return std::min(next_feed_, next_return_);
}

bool LineReader::refill() {
  if (offset_ == source_.size) return false;
  buffer_.erase(0, start_);
  start_ = next_feed_ = next_return_ = 0;
  const std::size_t kept = buffer_.size();
  if (kept >= limits::kLineBytes) {
    source_.refuse(number_ + 1, fmt::format("the line is longer than the limit of {}",
                                            wire::format_size(limits::kLineBytes)));
  }
  // Doubling keeps the repeated searches of a long line linear in its length.
  const std::size_t wanted =
      std::min(std::max<std::size_t>(kept, 256 << 10), limits::kLineBytes - kept);
  const std::int64_t count = std::min(static_cast<std::int64_t>(wanted), source_.size - offset_);
  buffer_.resize(kept + static_cast<std::size_t>(count));
  source_.file.read_at(offset_, std::span(buffer_).subspan(kept));
  offset_ += count;
  return true;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && !is_visible_ascii(text.front())) {
    const auto* padding = std::find_if(kPaddings.begin(), kPaddings.end(),
                                       [&](std::string_view p) { return text.starts_with(p); });
    if (padding == kPaddings.end()) break;
    text.remove_prefix(padding->size());
  }
  while (!text.empty() && !is_visible_ascii(text.back())) {
    const auto* padding = std::find_if(kPaddings.begin(), kPaddings.end(),
                                       [&](std::string_view p) { return text.ends_with(p); });
    if (padding == kPaddings.end()) break;
    text.remove_suffix(padding->size());
  }
  return text;
}

}  // namespace skep::formats
