#pragma once

// Values as JSON, for people and scripts. What JSON lacks is an object with one key:
//   {"$bytes": "BASE64URL"}   {"$float": "nan" | "inf" | "-inf"}
//   {"$blob": {"hash": HEX, "size": N, "server": "N"}}
//   {"$map": {...}} for a map that would otherwise read as one of these

#include <optional>

#include "wire/value.hpp"

namespace skep::wire {

/// One line. A float always has a point or an exponent, so it reads back as a float.
std::string to_json(const Value& value);

/// Nothing if `text` is not JSON. Throws `BadInput` for JSON that no value can hold, such as an
/// integer beyond 64 bits.
std::optional<Value> parse_json(std::string_view text);

}  // namespace skep::wire
