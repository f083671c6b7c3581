#pragma once

#include <complex>
#include <type_traits>

#include "formats/array.hpp"

namespace skep::jobs {

using Complex = std::complex<double>;
using formats::Element;

template <class T>
inline constexpr Element kElementOf = std::is_same_v<T, float>     ? Element::float32
                                      : std::is_same_v<T, double>  ? Element::float64
                                      : std::is_same_v<T, Complex> ? Element::complex128
                                                                   : Element::int64;

/// Calls `function` with a zero of the floating-point type that `element` stands for.
template <class Function>
auto with_type(Element element, Function function) {
  if (element == Element::float32) return function(float{});
  if (element == Element::float64) return function(double{});
  return function(Complex{});
}

/// The same where it may be an integer.
template <class Function>
auto with_any_type(Element element, Function function) {
  return element == Element::int64 ? function(std::int64_t{}) : with_type(element, function);
}

}  // namespace skep::jobs
