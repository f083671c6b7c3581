#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/source.hpp"

namespace skep::formats {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// What the header of a .npy file says, not yet checked against the data.
struct NpyDescription {
  /// Such as `<f8`.
  std::string type;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
  std::int64_t data_offset = 0;
};

/// Reads the header of any version. Nothing in it is evaluated. Throws `BadInput`.
NpyDescription read_npy_description(const Source& source);

}  // namespace skep::formats
