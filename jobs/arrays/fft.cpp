#include "jobs/arrays/fft.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "jobs/arrays/blocks.hpp"
#include "jobs/arrays/buffer.hpp"
#include "jobs/arrays/elements.hpp"
#include "jobs/arrays/outline.hpp"
#include "jobs/arrays/tiles.hpp"
#include "jobs/arrays/transpose.hpp"

namespace skep::jobs {
namespace {

/// An array is transposed in squares of this side, so that both reads and writes are long runs.
constexpr std::int64_t kSquareSide = 1024;

void read_range(const wire::Content& content, const wire::File& file, std::int64_t offset,
                std::span<char> buffer) {
  if (content.in_file()) {
    file.read_at(content.offset + offset, buffer);
  } else {
    content.bytes.data.copy(buffer.data(), buffer.size(), to_size(offset));
  }
}

/// Calls `visit(position, run)` for each stretch of `block` that is also one in the array that has
/// rows of `width`, where the block covers `rows` and `columns`.
template <class T, class Visit>
void for_each_run(T* block, Range rows, Range columns, std::int64_t width, Visit visit) {
  constexpr std::int64_t kSize = sizeof(T);
  const std::int64_t rows_at_once = columns.size() == width ? rows.size() : 1;
  for (std::int64_t row = rows.begin; row < rows.end; row += rows_at_once) {
    auto* start = reinterpret_cast<char*>(block + (row - rows.begin) * columns.size());
    visit((row * width + columns.begin) * kSize,
          std::span(start, to_size(rows_at_once * columns.size() * kSize)));
  }
}

template <class T>
void write_transposed(const formats::Array& array, const wire::File& to) {
  const wire::File from =
      array.data.in_file() ? wire::File::open(array.data.path.data) : wire::File();
  constexpr std::int64_t kArea = kSquareSide * kSquareSide;
  const std::int64_t height = std::min(array.rows, std::max(kSquareSide, kArea / array.columns));
  const std::int64_t width = std::min(array.columns, kArea / height);
  const Buffer<T> block(height * width);
  const Buffer<T> turned(height * width);
  for (std::int64_t top = 0; top < array.rows; top += height) {
    const Range rows{top, std::min(top + height, array.rows)};
    for (std::int64_t left = 0; left < array.columns; left += width) {
      const Range columns{left, std::min(left + width, array.columns)};
      for_each_run(block.data(), rows, columns, array.columns,
                   [&](std::int64_t offset, std::span<char> run) {
                     read_range(array.data, from, offset, run);
                   });
      transpose(block.data(), columns.size(), turned.data(), rows.size(), rows.size(),
                columns.size());
      for_each_run(turned.data(), columns, rows, array.rows,
                   [&](std::int64_t offset, std::span<char> run) {
                     to.write_at(offset, {run.data(), run.size()});
                   });
    }
  }
}

bool signals_are_rows(const formats::Array& array, std::string_view name, std::optional<int> axis) {
  if (!axis) return array.rows == 1 && array.columns > 1;
  if (axis != 0 && axis != 1) throw wire::BadInput("--axis must be 0 (columns) or 1 (rows)");
  if (axis == 1 && array.is_vector) {
    throw wire::BadInput(fmt::format("{} has only one dimension: leave out --axis 1", name));
  }
  return axis == 1;
}

}  // namespace

wire::Content transposed(const formats::Array& array, const std::string& scratch_folder) {
  if (array.rows <= 1 || array.columns <= 1) return array.data;
  std::string path = scratch_folder + "/signals-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) wire::throw_errno("create", path);
  const wire::File file(descriptor, path);
  with_type(array.element, [&]<class T>(T) { write_transposed<T>(array, file); });
  return wire::Content::of_file(path, 0, array.data.size);
}

Draft draft_fft(const formats::Array& array, std::string_view name, const FftOptions& options,
                const std::string& scratch_folder) {
  if (options.rate && (!std::isfinite(*options.rate) || *options.rate <= 0)) {
    throw wire::BadInput("--rate must be a positive number of samples a second");
  }
  const std::string shown = wire::printable(name);
  const bool by_rows = signals_are_rows(array, shown, options.axis);
  const Transform transform{.signals = by_rows ? array.rows : array.columns,
                            .length = by_rows ? array.columns : array.rows,
                            .element = array.element,
                            .inverse = options.inverse,
                            .interleaved = !by_rows && array.columns != 1};
  if (transform.length == 0) throw wire::BadInput(fmt::format("{} has no samples", shown));

  FftArgs args{.transform = transform,
               .rate = options.rate ? options.rate : array.rate,
               .source = shown.substr(shown.rfind('/') + 1)};
  if (!by_rows) {
    args.names = array.column_names;
    args.names.resize(std::min(args.names.size(), to_size(kOutlinedSignals)));
  }
  // A task could not fetch a column by itself: it is spread over every row.
  return {.kind = std::string(kFftKind),
          .title = fmt::format("{}{} ({} of {})", options.inverse ? "inverse of " : "", shown,
                               wire::plural(transform.signals, "signal"),
                               wire::plural(transform.length, "point")),
          .args = wire::to_value(args),
          .inputs = cut_into_blocks(by_rows ? array.data : transposed(array, scratch_folder),
                                    transform.length * size_of(array.element)),
          .notes = array.notes};
}

void write_fft(const wire::Value& args, std::span<const client::Part> parts, PieceReader& reader,
               formats::Format format, const wire::File& file) {
  const Transform transform = wire::from_value<FftArgs>(args).transform;
  formats::Layout layout{Element::complex128, transform.length, transform.signals,
                         transform.signals == 1};
  if (!layout.is_vector && !transform.interleaved) std::swap(layout.rows, layout.columns);
  write_tiles(parts, reader, layout, format, file);
}

}  // namespace skep::jobs
