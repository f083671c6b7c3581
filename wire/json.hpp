#pragma once

// Values as JSON, for people and scripts. What JSON lacks is an object with one key:
//   {"$bytes": "BASE64URL"}   {"$float": "nan" | "inf" | "-inf"}
//   {"$blob": {"hash": HEX, "size": N, "server": "N"}}
//   {"$int": "DIGITS"}, which is written only for `LargeIntegers::tagged`
//   {"$float": NUMBER} is read too, since JavaScript writes 2.0 as 2
//   {"$map": {...}} for a map that would otherwise read as one of these

#include <optional>

#include "wire/value.hpp"

namespace skep::wire {

/// How to write integers beyond 2^53, which JavaScript would round.
enum class LargeIntegers { bare, tagged };

/// One line. A float always has a point or an exponent, so it reads back as a float.
std::string to_json(const Value& value, LargeIntegers large = LargeIntegers::bare);

/// Nothing if `text` is not JSON. Throws `BadInput` for JSON that no value can hold, such as an
/// integer beyond 64 bits.
std::optional<Value> parse_json(std::string_view text);

}  // namespace skep::wire
