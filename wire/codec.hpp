#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "wire/value.hpp"

namespace skep::wire {

/// MessagePack. Floats are always float64, and a blob reference is extension type 1.
std::string encode(const Value& value);
std::string encode(const List& list);

/// Reads exactly one value. Throws `BadInput` for anything that is cut short, followed by more
/// bytes, nested too deeply, not UTF-8 where it claims to be, or not a `Value`, and if it holds
/// more than `most_values`.
Value decode(std::string_view bytes, std::size_t most_values = SIZE_MAX);

/// The same for values that follow one another.
void decode_each(std::string_view bytes, const std::function<void(Value)>& take);

/// The first item of a list that may be malformed further on, if that is a positive integer, or 0.
std::int64_t leading_integer(std::string_view bytes);

/// An upper bound on `encode(tuple).size()`, at most 9 bytes a value too high.
/// Throws `BadInput` if the tuple is empty, past a limit, or has a string that is not UTF-8.
std::size_t checked_size(const Tuple& tuple);

}  // namespace skep::wire
