#pragma once

#include <string>
#include <string_view>

namespace skep::jobs::factor {

/// The value of a number such as `+007`, or of an expression such as `(2^128 + 1) / 3!`, in plain
/// decimal.
///
/// From tightest to loosest, the operators are `!`, `^` (which groups to the right), `*` and `/`
/// (which must be exact), `+` and `-`. A step may be negative, but not the result.
///
/// Throws `BadInput` with words that follow the token in a sentence, such as "divides by zero".
/// What would pass a limit in tuning.hpp is refused before it is computed.
std::string evaluate(std::string_view token);

/// White space in the C locale.
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace skep::jobs::factor
