#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "formats/limits.hpp"
#include "formats/npy_description.hpp"
#include "formats/npy_type.hpp"
#include "formats/readers.hpp"
#include "formats/sink.hpp"

namespace skep::formats {
namespace {

constexpr std::int64_t kNpyTileSide = 512;
constexpr std::int64_t kNpyTileElements = kNpyTileSide * kNpyTileSide;

/// As NumPy prints it.
std::string shape_text(const std::vector<std::int64_t>& shape) {
  std::string text;
  for (const std::int64_t length : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(length);
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

Array shaped_array(const Source& source, const std::vector<std::int64_t>& shape) {
  if (shape.empty() || shape.size() > 2) {
    source.refuse(
        fmt::format("the array has shape {}, which is {} dimensions; Skep takes one or "
                    "two, so reshape it or save a slice",
                    shape_text(shape), shape.size()));
  }
  Array array{.rows = shape[0],
              .columns = shape.size() == 2 ? shape[1] : 1,
              .is_vector = shape.size() == 1};
  if (array.rows == 0 || array.columns == 0) {
    source.refuse(fmt::format("the array is empty: its shape is {}", shape_text(shape)));
  }
  if (array.rows > limits::kElements / array.columns) {
    source.refuse(fmt::format("the array claims shape {}, and the limit is {} elements",
                              shape_text(shape), limits::kElements));
  }
  return array;
}

/// Turns the elements of a file into those of `array`, one tile at a time.
class NpyConverter {
 public:
  NpyConverter(const Source& source, std::int64_t data_offset, NpyType type, const Array& array)
      : source_(source),
        data_offset_(data_offset),
        type_(type),
        rows_(array.rows),
        columns_(array.columns),
        size_(size_of(array.element)) {}

  wire::Content in_order(const std::string& scratch_folder) {
    Sink sink(scratch_folder);
    std::string tile;
    for (std::int64_t first = 0; first < rows_ * columns_; first += kNpyTileElements) {
      tile.clear();
      append_run(tile, first, std::min(kNpyTileElements, rows_ * columns_ - first));
      sink.append(tile);
    }
    return sink.finish();
  }

  /// For a file that lists the array column by column.
  wire::Content transposed(const std::string& scratch_folder) {
    Sink sink(scratch_folder, rows_ * columns_ * size_);
    const std::int64_t height =
        std::min(rows_, kNpyTileElements / std::min(columns_, kNpyTileSide));
    const std::int64_t width = std::min(columns_, kNpyTileElements / height);
    for (std::int64_t row = 0; row < rows_; row += height) {
      for (std::int64_t column = 0; column < columns_; column += width) {
        move_tile(sink, row, column, std::min(height, rows_ - row),
                  std::min(width, columns_ - column));
      }
    }
    return sink.finish();
  }

  [[nodiscard]] std::int64_t rounded() const { return rounded_; }

 private:
  void append_run(std::string& tile, std::int64_t first, std::int64_t count) {
    std::string raw = source_.bytes(data_offset_ + first * type_.size(), count * type_.size());
    const std::size_t at = tile.size();
    tile.resize(at + static_cast<std::size_t>(count * size_));
    rounded_ += type_.convert(raw, &tile[at]);
  }

  void move_tile(Sink& sink, std::int64_t top, std::int64_t left, std::int64_t height,
                 std::int64_t width) {
    std::string by_column;
    const std::int64_t columns_per_read = height == rows_ ? width : 1;
    for (std::int64_t column = left; column < left + width; column += columns_per_read) {
      append_run(by_column, column * rows_ + top, height * columns_per_read);
    }

    const auto bytes = [&](std::int64_t count) { return static_cast<std::size_t>(count * size_); };
    std::string by_row(by_column.size(), '\0');
    for (std::int64_t row = 0; row < height; ++row) {
      for (std::int64_t column = 0; column < width; ++column) {
        std::memcpy(&by_row[bytes(row * width + column)], &by_column[bytes(column * height + row)],
                    bytes(1));
      }
    }

    const std::int64_t rows_per_write = width == columns_ ? height : 1;
    for (std::int64_t row = 0; row < height; row += rows_per_write) {
      sink.write_at(((top + row) * columns_ + left) * size_,
                    {&by_row[bytes(row * width)], bytes(rows_per_write * width)});
    }
  }

  const Source& source_;
  std::int64_t data_offset_;
  NpyType type_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t size_;
  std::int64_t rounded_ = 0;
};

}  // namespace

Array read_npy(const Source& source, const std::string& scratch_folder, Part part) {
  const NpyDescription description = read_npy_description(source);
  std::optional<NpyType> type = NpyType::parse(description.type);
  if (!type) {
    source.refuse(fmt::format("the array's type, {}, is not a number; save it with .astype(float)",
                              excerpt(description.type)));
  }
  Array array = shaped_array(source, description.shape);
  array.element = type->element();
  array.is_integer = type->is_integer();
  if (part == Part::residues) type->give_residues();

  const std::int64_t needed = array.rows * array.columns * type->size();
  const std::int64_t present = source.size - description.data_offset;
  if (present < needed) {
    source.refuse(
        fmt::format("the file is truncated: shape {} needs {} bytes of data, and it has {}",
                    shape_text(description.shape), needed, present));
  }
  if (present > needed) {
    array.notes.push_back(source.note(
        fmt::format("left out {} after the array", wire::plural(present - needed, "byte"))));
  }

  const bool by_column = description.fortran_order && array.rows > 1 && array.columns > 1;
  if (type->is_native() && !by_column) {
    array.data =
        wire::Content::of_file(source.file.path(), description.data_offset, needed, source.version);
    return array;
  }
  type->settle_long_double(
      source.bytes(description.data_offset, std::min(needed, kNpyTileElements * type->size())));
  NpyConverter converter(source, description.data_offset, *type, array);
  array.data =
      by_column ? converter.transposed(scratch_folder) : converter.in_order(scratch_folder);
  if (converter.rounded() > 0) {
    array.lost_exactness = true;
    array.notes.push_back(source.note(fmt::format(
        "rounded {} that float64 cannot hold exactly",
        wire::plural(converter.rounded(), type->is_integer() ? "integer" : "long double"))));
  }
  return array;
}

}  // namespace skep::formats
