#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "wire/file.hpp"

namespace skep::formats {

/// An input that can be read at any offset and more than once.
struct Source {
  /// What messages call it.
  std::string name;
  /// Its path is absolute, and means the same to other processes.
  wire::File file;
  std::int64_t size = 0;
  /// As it was when it was opened, unless it is a copy.
  wire::FileVersion version{};

  /// Up to `count` bytes from `offset`; fewer where the file ends.
  [[nodiscard]] std::string bytes(std::int64_t offset, std::int64_t count) const;

  /// Throw `BadInput` as "NAME: cause" and "NAME, line N: cause".
  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse(std::int64_t line, std::string_view cause) const;

  /// "NAME: remark", for `Array::notes`.
  [[nodiscard]] std::string note(std::string_view remark) const;
};

/// Opens `path`, or stdin for `-`. What cannot seek is first copied into `scratch_folder`.
Source open_source(const std::string& path, const std::string& scratch_folder);

/// An empty file with a fresh name, for reading and writing.
wire::File scratch_file(const std::string& scratch_folder);

/// Text from a file as a message shows it: in quotes, made printable and cut short.
std::string excerpt(std::string_view text);

}  // namespace skep::formats
