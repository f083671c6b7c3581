#pragma once

// The data that tuples, jobs and messages hold. Wherever the library takes a `T`, it may be:
//
//   bool, any integer or floating-point type, std::string (UTF-8), Bytes, Blob, Packed, Value;
//   std::optional, std::vector, and std::map with string keys, of these;
//   a struct that lists its members:   struct Point { double x = 0, y = 0; SKEP_FIELDS(x, y) };
//
// A struct travels as a map of those names, so a member can be added later.
// Only what is in the namespace `skep` itself, in the headers of this folder, is public.

#include <bit>
#include <chrono>
#include <cstring>

#include "wire/fields.hpp"

namespace skep {

/// Any one of these, with its type known only at run time.
using Value = wire::Value;
/// Binary data, in its member `data`.
using Bytes = wire::Bytes;
/// Names data of any size that the grid holds. Its member `size` is in bytes.
using Blob = wire::BlobRef;

/// What every call throws. `what()` is for people, and `code()` is one of `Code`.
using Error = wire::Error;
using Code = wire::Code;
/// An `Error` whose cause is the data that was given.
using BadInput = wire::BadInput;

using Duration = std::chrono::microseconds;

/// A vector of numbers that travels as its bytes, which is many times faster than a list.
template <class Number>
  requires std::is_arithmetic_v<Number> && (!std::same_as<Number, bool>)
struct Packed : std::vector<Number> {
  static_assert(std::endian::native == std::endian::little);
  using std::vector<Number>::vector;

  [[nodiscard]] Value to_value() const {
    const auto* first = reinterpret_cast<const char*>(this->data());
    return Bytes{{first, first + this->size() * sizeof(Number)}};
  }

  static Packed from_value(const Value& value) {
    const std::string& bytes = value.as<Bytes>().data;
    if (bytes.size() % sizeof(Number) != 0)
      throw BadInput("the bytes are not a whole count of numbers");
    Packed numbers(bytes.size() / sizeof(Number));
    if (!bytes.empty()) std::memcpy(numbers.data(), bytes.data(), bytes.size());
    return numbers;
  }
};

namespace detail {

/// A string is never mended on the way, since it may be binary data by mistake.
template <class T>
Value value_of(const T& item) {
  if constexpr (std::convertible_to<const T&, std::string_view>) {
    if (!wire::is_utf8(item))
      throw BadInput("a string must be UTF-8; use skep::Bytes for other data");
    return std::string_view(item);
  } else if constexpr (std::unsigned_integral<T> && sizeof(T) == sizeof(std::int64_t)) {
    if (!std::in_range<std::int64_t>(item))
      throw BadInput("an integer must fit 64 bits with a sign");
    return wire::to_value(item);
  } else {
    return wire::to_value(item);
  }
}

}  // namespace detail
}  // namespace skep
