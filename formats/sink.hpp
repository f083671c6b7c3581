#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "wire/content.hpp"
#include "wire/file.hpp"

namespace skep::formats {

/// Collects converted data: in memory while it is small, then in a scratch file.
class Sink {
 public:
  /// It starts as `zeros` zero bytes.
  explicit Sink(std::string scratch_folder, std::int64_t zeros = 0);

  void append(std::string_view data);
  /// These two reach only what is already there.
  void write_at(std::int64_t offset, std::string_view data);
  void read_at(std::int64_t offset, std::span<char> buffer);

  [[nodiscard]] wire::Content finish();

 private:
  void spill();

  std::string scratch_folder_;
  wire::File file_;
  /// The data is the file's first `spilled_` bytes, then `tail_`.
  std::int64_t spilled_ = 0;
  std::string tail_;
};

}  // namespace skep::formats
