#pragma once

// Numbers from bytes that need no alignment.

#include <cstdint>
#include <cstring>
#include <string_view>

#include "formats/array.hpp"

namespace skep::formats {

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// The real part of an element.
inline double real_at(const char* bytes, Element element) {
  return element == Element::float32 ? load<float>(bytes) : load<double>(bytes);
}

/// These two take an unsigned integer of up to eight bytes.
inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;)
    value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

inline std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

}  // namespace skep::formats
