#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wire/content.hpp"

namespace skep::formats {

/// The numbers that arrays hold once read. Everything narrower is widened on the way in. No reader
/// gives `int64`: it is for products of integers that float64 cannot hold.
enum class Element { float32, float64, complex128, int64 };

constexpr auto names(Element /*tag*/) {
  return std::to_array<std::string_view>({"float32", "float64", "complex128", "int64"});
}

constexpr std::int64_t size_of(Element element) {
  return element == Element::float32 ? 4 : element == Element::complex128 ? 16 : 8;
}

/// A dense array of one or two dimensions.
struct Array {
  Element element = Element::float64;
  std::int64_t rows = 0;
  /// 1 for a vector.
  std::int64_t columns = 0;
  /// It has one dimension, as only a .npy file can say.
  bool is_vector = false;
  /// Row by row, in this machine's byte order. It is a range of the input file itself where that
  /// already has this form, else a file in the scratch folder, or memory if it is small.
  wire::Content data;

  /// One for each column, if the file has a header.
  std::vector<std::string> column_names;
  /// Samples a second, if the file or its time column says.
  std::optional<double> rate;
  /// What was left out or converted. Each must reach the user.
  std::vector<std::string> notes;
  /// The file has a type of integers, or writes every number as one.
  bool is_integer = false;
  /// Some numbers had no exact float64. The last of `notes` says so too.
  bool lost_exactness = false;
  /// For a matrix of integers that has lost exactness: what each has lost, laid out as `data` is.
  std::optional<wire::Content> residues;
};

}  // namespace skep::formats
