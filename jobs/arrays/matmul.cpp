#include "jobs/arrays/matmul.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/arrays/blocks.hpp"
#include "jobs/arrays/integers.hpp"
#include "jobs/arrays/range.hpp"
#include "jobs/arrays/tiles.hpp"

namespace skep::jobs {
namespace {

/// Two small files can ask for any size.
constexpr std::int64_t kMostProductBytes = std::int64_t{1} << 40;

std::string describe_operand(const formats::Array& array, std::string_view name) {
  return array.is_vector
             ? fmt::format("{} (a vector of {})", wire::printable(name), array.rows)
             : fmt::format("{} ({} x {})", wire::printable(name), array.rows, array.columns);
}

void add_operand(const formats::Array& array, Draft& draft) {
  for (wire::Content& block : cut_into_blocks(array.data, array.columns * size_of(array.element))) {
    draft.inputs.push_back(std::move(block));
  }
  for (const std::string& note : array.notes) {
    // A matrix that is squared is read twice.
    const bool is_new = std::count(draft.notes.begin(), draft.notes.end(), note) == 0;
    if (is_new) draft.notes.push_back(note);
  }
}

formats::Layout product_layout(const MatmulArgs& args) {
  if (!args.a_is_vector && !args.b_is_vector) return {args.element(), args.rows, args.columns};
  return {args.element(), args.rows * args.columns, 1, true};
}

/// NumPy's product of two vectors has no dimensions, which a `Layout` cannot say.
std::string scalar_npy_header(const formats::Layout& layout) {
  constexpr std::string_view kOneElement = "(1,)";
  std::string header = formats::npy_header(layout);
  return header.replace(header.find(kOneElement), kOneElement.size(), "()  ");
}

void write_zeros(const formats::Layout& layout, formats::Format format, const wire::File& file) {
  formats::ArrayWriter writer(file, format, layout);
  const std::string row(to_size(layout.columns * size_of(layout.element)), '\0');
  for (std::int64_t i = 0; i < layout.rows; ++i) writer.append(row);
  writer.finish();
}

}  // namespace

Draft draft_matmul(const formats::Array& a, std::string_view a_name, const formats::Array& b,
                   std::string_view b_name, const std::string& scratch_folder) {
  MatmulArgs args{.rows = a.is_vector ? 1 : a.rows,
                  .inner = a.is_vector ? a.rows : a.columns,
                  .columns = b.columns,
                  .a_element = a.element,
                  .b_element = b.element,
                  .a_is_vector = a.is_vector,
                  .b_is_vector = b.is_vector};
  const std::string operands =
      fmt::format("{} by {}", describe_operand(a, a_name), describe_operand(b, b_name));
  if (args.inner != b.rows) {
    throw wire::BadInput(fmt::format(
        "cannot multiply {}: the first has {} and the second has {}, but these must be equal",
        operands, wire::plural(args.inner, a.is_vector ? "element" : "column"),
        wire::plural(b.rows, b.is_vector ? "element" : "row")));
  }
  if (args.rows > 0 && args.columns > kMostProductBytes / size_of(args.element()) / args.rows) {
    throw wire::BadInput(
        fmt::format("cannot multiply {}: the product would be over the limit of {}; are they the "
                    "right way round?",
                    operands, wire::format_size(kMostProductBytes)));
  }
  Draft draft{.kind = std::string(kMatmulKind), .title = operands};
  const double bound = a.is_integer && b.is_integer ? product_bound(a, b) : 0;
  // The kernel tells an overflow by the same product in float64, which must be within 2^62 of it.
  if (bound * static_cast<double>(args.inner) >= 0x1p113) throw_past_int64();
  if (bound < 0x1p53) {
    add_operand(a, draft);
    add_operand(b, draft);
  } else {
    args.a_element = args.b_element = formats::Element::int64;
    add_operand(as_int64(a, a_name, scratch_folder), draft);
    add_operand(as_int64(b, b_name, scratch_folder), draft);
  }
  draft.args = wire::to_value(args);
  return draft;
}

void write_matmul(const wire::Value& args, std::span<const client::Part> parts, PieceReader& reader,
                  formats::Format format, const wire::File& file) {
  const auto product = wire::from_value<MatmulArgs>(args);
  const formats::Layout layout = product_layout(product);
  if (product.inner == 0) {
    write_zeros(layout, format, file);
  } else if (product.a_is_vector && product.b_is_vector && format == formats::Format::npy) {
    file.write(scalar_npy_header(layout));
    write_bare_tiles(parts, reader, layout, file);
  } else {
    write_tiles(parts, reader, layout, format, file);
  }
}

}  // namespace skep::jobs
