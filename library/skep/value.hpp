#pragma once

// The data that tuples, jobs and messages hold. Wherever the library takes a `T`, it may be:
//
//   bool, an integer other than char, float, double, std::string (UTF-8), Bytes, Packed, Value;
//   Blob, in a tuple only, because nothing else keeps its data;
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
  Packed(std::vector<Number> numbers) : std::vector<Number>(std::move(numbers)) {}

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

/// Unlike `wire::to_value` it alters nothing: what cannot travel as it is, is refused, and an empty
/// member stays empty whatever its default.
template <class T>
Value value_of(const T& item) {
  using wire::detail::kIs;
  if constexpr (std::convertible_to<const T&, std::string_view>) {
    if (!wire::is_utf8(item))
      throw BadInput("a string must be UTF-8; use skep::Bytes for other data");
    return std::string_view(item);
  } else if constexpr (std::unsigned_integral<T> && sizeof(T) == sizeof(std::int64_t)) {
    if (!std::in_range<std::int64_t>(item))
      throw BadInput("an integer must be below 2^63; skep::Packed holds any");
    return static_cast<std::int64_t>(item);
  } else if constexpr (std::same_as<T, std::nullopt_t>) {
    return {};
  } else if constexpr (kIs<T, std::optional>) {
    return item ? value_of(*item) : Value();
  } else if constexpr (kIs<T, std::vector>) {
    wire::List list;
    list.reserve(item.size());
    for (const typename T::value_type& element : item) list.push_back(value_of(element));
    return list;
  } else if constexpr (kIs<T, std::map>) {
    wire::Map map;
    for (const auto& [key, element] : item)
      map.emplace_back(value_of(key).template as<std::string>(), value_of(element));
    return map;
  } else if constexpr (wire::detail::Struct<T>) {
    wire::Map map;
    std::string_view names = T::kFieldNames;
    item.with_fields([&](const auto&... member) {
      (map.emplace_back(wire::detail::pop_name(names), value_of(member)), ...);
    });
    return map;
  } else if constexpr (std::is_empty_v<T>) {
    return wire::Map();
  } else {
    return wire::to_value(item);
  }
}

}  // namespace detail
}  // namespace skep
