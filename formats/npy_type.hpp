#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "formats/array.hpp"

namespace skep::formats {

/// One of NumPy's numeric types, and its conversion to an `Element`.
class NpyType {
 public:
  /// From a description such as `<f8`. Nothing if the type is not numeric.
  static std::optional<NpyType> parse(std::string_view description);

  /// Bytes in one element of the file.
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] Element element() const;
  [[nodiscard]] bool is_integer() const { return kind_ == 'i' || kind_ == 'u'; }
  /// The file's bytes are those of `element()` already.
  [[nodiscard]] bool is_native() const;

  /// A 16-byte float is x87's 80-bit format from a PC and IEEE binary128 from most other machines.
  /// The header does not say which, so this settles it from some of the array's `elements`.
  void settle_long_double(std::string_view elements);

  /// Converts `elements`, which it may alter, into `out`. Returns how many numbers were rounded.
  std::int64_t convert(std::span<char> elements, char* out) const;
  /// For 64-bit integers: from now on `convert` gives what float64 rounds off each.
  void give_residues() { residues_ = true; }

 private:
  /// Bytes in a real number, or in one part of a complex one.
  [[nodiscard]] std::size_t part_size() const;
  void to_native_order(std::span<char> elements) const;

  char kind_ = 'f';
  std::int64_t size_ = 0;
  bool swapped_ = false;
  bool binary128_ = false;
  bool residues_ = false;
};

}  // namespace skep::formats
