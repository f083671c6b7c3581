#pragma once

// The front end of the "matmul" kind.

#include <algorithm>

#include "formats/write.hpp"
#include "jobs/front_end.hpp"

namespace skep::jobs {

inline constexpr std::string_view kMatmulKind = "matmul";

/// The order's arguments. Its inputs are the blocks of A, followed by those of B.
struct MatmulArgs {
  /// A is `rows` by `inner` and B is `inner` by `columns`. A vector is a row of A or a column of B.
  std::int64_t rows = 0;
  std::int64_t inner = 0;
  std::int64_t columns = 0;
  formats::Element a_element = formats::Element::float64;
  formats::Element b_element = formats::Element::float64;
  bool a_is_vector = false;
  bool b_is_vector = false;
  SKEP_FIELDS(rows, inner, columns, a_element, b_element, a_is_vector, b_is_vector)

  /// Of the product: the wider of the two. If either is int64, both are.
  [[nodiscard]] formats::Element element() const { return std::max(a_element, b_element); }
};

/// The job that computes NumPy's `a @ b`, or for integers the exact product. The names are for
/// messages, and the job's data may lie in `scratch_folder`.
/// Throws `wire::BadInput`, naming both shapes, if they do not fit together.
Draft draft_matmul(const formats::Array& a, std::string_view a_name, const formats::Array& b,
                   std::string_view b_name, const std::string& scratch_folder);

/// Writes the product, given the order's arguments and all parts of the answer.
/// Only Matrix Market needs a file that can seek.
void write_matmul(const wire::Value& args, std::span<const client::Part> parts, PieceReader& reader,
                  formats::Format format, const wire::File& file);

}  // namespace skep::jobs
