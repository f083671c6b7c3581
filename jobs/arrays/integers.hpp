#pragma once

// Products of integers. float64 is much the faster, and is exact while every sum stays within 2^53.

#include <string>
#include <string_view>

#include "formats/array.hpp"

namespace skep::jobs {

/// No entry of `a @ b`, nor any sum on the way to one, is larger than this.
double product_bound(const formats::Array& a, const formats::Array& b);

/// An array of integers as int64, with nothing rounded. Its data may lie in `scratch_folder`.
/// Throws `wire::BadInput` if one does not fit. `name` is for that message.
formats::Array as_int64(const formats::Array& array, std::string_view name,
                        const std::string& scratch_folder);

/// Throws the `wire::BadInput` for a product of integers that int64 cannot hold.
[[noreturn]] void throw_past_int64();

}  // namespace skep::jobs
