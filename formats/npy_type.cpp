#include "formats/npy_type.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "formats/bytes.hpp"
#include "formats/number.hpp"

namespace skep::formats {
namespace {

static_assert(std::endian::native == std::endian::little, "wide floats are taken apart by offset");

struct Widened {
  double value = 0;
  bool exact = true;
};

template <class T>
Widened widen(const char* bytes) {
  const T number = load<T>(bytes);
  const auto value = static_cast<double>(number);
  if constexpr (std::integral<T> && sizeof(T) == 8) {
    // The largest integers round up to a value that cannot be cast back.
    constexpr auto kBeyond = static_cast<double>(std::numeric_limits<T>::max());
    return {value, value < kBeyond && static_cast<T>(value) == number};
  }
  return {value};
}

Widened unsigned_residue(const char* bytes) { return {residue_of(load<std::uint64_t>(bytes))}; }

Widened signed_residue(const char* bytes) {
  const auto bits = load<std::uint64_t>(bytes);
  return {static_cast<std::int64_t>(bits) < 0 ? -residue_of(0 - bits) : residue_of(bits)};
}

Widened widen_bool(const char* bytes) { return {*bytes != 0 ? 1.0 : 0.0}; }

double infinity_or_nan(bool is_nan) {
  return is_nan ? std::numeric_limits<double>::quiet_NaN() : HUGE_VAL;
}

Widened widen_half(const char* bytes) {
  const auto bits = load<std::uint16_t>(bytes);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double size = exponent == 31  ? infinity_or_nan(fraction != 0)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(fraction + 1024, exponent - 25);
  return {(bits & 0x8000) != 0 ? -size : size};
}

constexpr int kLongBias = 16383;
constexpr int kLongExponentMask = 0x7fff;
constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << 63;

/// Both long formats have a sign and a 15-bit exponent in `top`. They are decoded by hand because
/// this machine's `long double` may be either one, or neither.
Widened widen_long(std::uint16_t top, std::uint64_t significand) {
  const int exponent = top & kLongExponentMask;
  const double sign = top == exponent ? 1 : -1;
  if (exponent == kLongExponentMask) {
    return {std::copysign(infinity_or_nan((significand & ~kLeadingBit) != 0), sign)};
  }
  const int shift = exponent - kLongBias - 63;
  const double size = std::ldexp(static_cast<double>(significand), shift);
  const double restored = std::ldexp(size, -shift);
  return {sign * size, restored < 0x1p64 && static_cast<std::uint64_t>(restored) == significand};
}

Widened widen_x87(const char* bytes) {
  return widen_long(load<std::uint16_t>(bytes + 8), load<std::uint64_t>(bytes));
}

Widened widen_binary128(const char* bytes) {
  const auto top = load<std::uint16_t>(bytes + 14);
  const auto high = load<std::uint64_t>(bytes + 6);
  const bool has_more = (high & 1) != 0 || load<std::uint64_t>(bytes) << 16 != 0;
  // The lowest bit stands for all that is cut off, so that rounding goes the right way.
  const std::uint64_t fraction = high >> 1 | (has_more ? 1 : 0);
  return widen_long(top, (top & kLongExponentMask) != 0 ? kLeadingBit | fraction : fraction);
}

template <Widened (*kWiden)(const char*)>
std::int64_t widen_all(std::span<const char> numbers, std::size_t size, char* out) {
  std::int64_t rounded = 0;
  for (std::size_t at = 0; at < numbers.size(); at += size, out += sizeof(double)) {
    const Widened widened = kWiden(&numbers[at]);
    std::memcpy(out, &widened.value, sizeof(double));
    if (!widened.exact) ++rounded;
  }
  return rounded;
}

struct NumericType {
  std::string_view code;
  std::int64_t size;
  std::int64_t (*widen)(std::span<const char>, std::size_t, char*);
};

constexpr auto kNumericTypes = std::to_array<NumericType>({
    {"b1", 1, widen_all<widen_bool>},
    {"i1", 1, widen_all<widen<std::int8_t>>},
    {"i2", 2, widen_all<widen<std::int16_t>>},
    {"i4", 4, widen_all<widen<std::int32_t>>},
    {"i8", 8, widen_all<widen<std::int64_t>>},
    {"u1", 1, widen_all<widen<std::uint8_t>>},
    {"u2", 2, widen_all<widen<std::uint16_t>>},
    {"u4", 4, widen_all<widen<std::uint32_t>>},
    {"u8", 8, widen_all<widen<std::uint64_t>>},
    {"f2", 2, widen_all<widen_half>},
    {"f4", 4, widen_all<widen<float>>},
    {"f8", 8, widen_all<widen<double>>},
    {"f12", 12, widen_all<widen_x87>},
    {"f16", 16, widen_all<widen_x87>},
    {"c8", 8, widen_all<widen<float>>},
    {"c16", 16, widen_all<widen<double>>},
    {"c24", 24, widen_all<widen_x87>},
    {"c32", 32, widen_all<widen_x87>},
});

}  // namespace

std::optional<NpyType> NpyType::parse(std::string_view description) {
  NpyType type;
  type.swapped_ = description.starts_with('>');
  if (description.find_first_of("<>|=") == 0) description.remove_prefix(1);
  for (const NumericType& numeric : kNumericTypes) {
    if (numeric.code != description) continue;
    type.kind_ = numeric.code.front();
    type.size_ = numeric.size;
    return type;
  }
  return std::nullopt;
}

Element NpyType::element() const {
  if (kind_ == 'c') return Element::complex128;
  return kind_ == 'f' && size_ == 4 ? Element::float32 : Element::float64;
}

bool NpyType::is_native() const {
  return !swapped_ && (kind_ == 'f' || kind_ == 'c') && size_ == size_of(element());
}

std::size_t NpyType::part_size() const {
  return static_cast<std::size_t>(kind_ == 'c' ? size_ / 2 : size_);
}

void NpyType::to_native_order(std::span<char> elements) const {
  if (!swapped_) return;
  const std::size_t size = part_size();
  for (std::size_t at = 0; at + size <= elements.size(); at += size) {
    std::reverse(elements.data() + at, elements.data() + at + size);
  }
}

void NpyType::settle_long_double(std::string_view elements) {
  constexpr std::size_t kSize = 16;
  if (part_size() != kSize) return;
  std::string numbers(elements);
  to_native_order(numbers);
  bool like_x87 = false;
  bool unlike_x87 = false;
  bool like_binary128 = false;
  for (std::size_t at = 0; at + kSize <= numbers.size(); at += kSize) {
    // x87 spells out the leading bit of a normal number, and leaves junk in its last six bytes.
    const bool leading_bit = (load<std::uint64_t>(&numbers[at]) & kLeadingBit) != 0;
    const int x87_exponent = load<std::uint16_t>(&numbers[at + 8]) & kLongExponentMask;
    const int exponent = load<std::uint16_t>(&numbers[at + 14]) & kLongExponentMask;
    like_x87 |= leading_bit && std::abs(x87_exponent - kLongBias) <= 1024;
    unlike_x87 |= leading_bit != (x87_exponent != 0);
    like_binary128 |= std::abs(exponent - kLongBias) <= 1024;
  }
  binary128_ = unlike_x87 || (like_binary128 && !like_x87);
}

std::int64_t NpyType::convert(std::span<char> elements, char* out) const {
  to_native_order(elements);
  if (element() == Element::float32) {
    std::copy(elements.begin(), elements.end(), out);
    return 0;
  }
  if (residues_)
    return (kind_ == 'u' ? widen_all<unsigned_residue>
                         : widen_all<signed_residue>)(elements, part_size(), out);
  if (binary128_) return widen_all<widen_binary128>(elements, part_size(), out);
  const auto is_this = [&](const NumericType& numeric) {
    return numeric.code.front() == kind_ && numeric.size == size_;
  };
  return std::find_if(kNumericTypes.begin(), kNumericTypes.end(), is_this)
      ->widen(elements, part_size(), out);
}

}  // namespace skep::formats
