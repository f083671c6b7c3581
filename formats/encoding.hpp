#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/source.hpp"

namespace skep::formats {

/// How a text file stores its characters.
struct Encoding {
  /// 1 for UTF-8 and every other superset of ASCII, 2 for UTF-16, 4 for UTF-32.
  std::size_t unit_bytes = 1;
  bool big_endian = false;
};

/// Judges by the start of the file, with or without a byte-order mark. Nothing if it is not text.
std::optional<Encoding> text_encoding(const Source& source);

/// Whether the file starts like text with a few stray control characters in it. So does a quiet
/// recording, which must be ruled out first.
bool is_flawed_text(const Source& source);

/// `source` itself if its units are bytes, else a UTF-8 copy in `scratch_folder`.
Source narrowed(const Source& source, Encoding encoding, const std::string& scratch_folder);

/// `text` if it is valid UTF-8. Otherwise it is taken for Latin-1, as older spreadsheets write.
std::string as_utf8(std::string_view text);

}  // namespace skep::formats
