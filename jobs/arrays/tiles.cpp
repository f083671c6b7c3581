#include "jobs/arrays/tiles.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/arrays/buffer.hpp"
#include "jobs/arrays/elements.hpp"
#include "jobs/arrays/range.hpp"

namespace skep::jobs {
namespace {

/// The array is put together one window at a time. A small window stays in the cache, but each
/// takes a slice of every tile that crosses it, and small slices are slow to fetch.
constexpr std::int64_t kLeastWindowBytes = 4 << 20;
constexpr std::int64_t kMostWindowBytes = 64 << 20;
constexpr std::int64_t kWindowBytesPerTile = 64 << 10;

struct StoredTile {
  Placement placement;
  /// The elements of the block that `piece` holds.
  Range elements;
  const wire::Piece* piece = nullptr;

  [[nodiscard]] std::int64_t start() const { return placement.position(elements.begin); }
  [[nodiscard]] bool is_contiguous() const {
    return placement.position(elements.end - 1) - start() == elements.size() - 1;
  }
};

/// Sorted by where they start.
std::vector<StoredTile> stored_tiles(std::span<const client::Part> parts,
                                     const formats::Layout& layout) {
  std::vector<StoredTile> tiles;
  std::int64_t found = 0;
  for (const client::Part& part : parts) {
    if (part.pieces.empty()) continue;
    const auto tile = wire::from_value<Tile>(part.value);
    const std::int64_t count = part.pieces.front().size / size_of(layout.element);
    tiles.push_back({tile.placement, {tile.first, tile.first + count}, &part.pieces.front()});
    found += count;
  }
  if (found != layout.rows * layout.columns) {
    throw wire::Error(wire::Code::failed, fmt::format("the answer holds {} of its {} numbers",
                                                      found, layout.rows * layout.columns));
  }
  std::sort(tiles.begin(), tiles.end(), [](const StoredTile& one, const StoredTile& other) {
    return one.start() < other.start();
  });
  return tiles;
}

/// Puts `elements` of a block into a window that starts at position `origin`.
template <class T>
void scatter(const T* from, const Placement& placement, Range elements, T* window,
             std::int64_t origin) {
  std::int64_t column = elements.begin % placement.width;
  std::int64_t row_start = placement.position(elements.begin - column) - origin;
  for (std::int64_t left = elements.size(); left > 0; row_start += placement.row_step) {
    const std::int64_t end = std::min(placement.width, column + left);
    left -= end - column;
    for (; column < end; ++column) window[row_start + column * placement.step] = *from++;
    column = 0;
  }
}

template <class T>
void fill_window(std::span<const StoredTile> tiles, PieceReader& reader, Range positions,
                 T* window) {
  constexpr std::int64_t kSize = sizeof(T);
  std::vector<wire::Piece> slices;
  std::vector<StoredTile> crossing;
  for (const StoredTile& tile : tiles) {
    if (tile.start() >= positions.end) break;
    const Range elements = overlap(tile.elements, {tile.placement.count_before(positions.begin),
                                                   tile.placement.count_before(positions.end)});
    if (elements.size() <= 0) continue;
    slices.push_back(
        tile.piece->slice((elements.begin - tile.elements.begin) * kSize, elements.size() * kSize));
    crossing.push_back({tile.placement, elements});
  }
  reader.read(slices, [&](std::size_t index, const wire::Content& content) {
    const wire::Mapped mapped(content);
    scatter(wire::view_as<T>(mapped.bytes()).data(), crossing[index].placement,
            crossing[index].elements, window, positions.begin);
  });
}

/// Hands the array to `sink` in runs of a multiple of `unit` elements.
void assemble(std::span<const StoredTile> tiles, PieceReader& reader, const formats::Layout& layout,
              std::int64_t unit, const TextSink& sink) {
  const std::int64_t total = layout.rows * layout.columns;
  if (total == 0) return;
  const std::int64_t size = size_of(layout.element);
  const std::int64_t bytes = std::clamp<std::int64_t>(std::ssize(tiles) * kWindowBytesPerTile,
                                                      kLeastWindowBytes, kMostWindowBytes);
  const std::int64_t step = std::min(total, ceil_div(bytes / size, unit) * unit);
  with_any_type(layout.element, [&]<class T>(T) {
    const Buffer<T> window(step);
    for (std::int64_t begin = 0; begin < total; begin += step) {
      const Range positions{begin, std::min(begin + step, total)};
      fill_window(tiles, reader, positions, window.data());
      sink(window.bytes().substr(0, to_size(positions.size() * size)));
    }
  });
}

/// Tiles that are runs of the array go from file to file, without passing through memory.
void concatenate(std::span<const StoredTile> tiles, PieceReader& reader, const wire::File& file) {
  std::vector<wire::Piece> pieces;
  for (const StoredTile& tile : tiles) pieces.push_back(*tile.piece);
  reader.read(pieces,
              [&](std::size_t /*index*/, const wire::Content& content) { content.copy_to(file); });
}

}  // namespace

std::int64_t Placement::count_before(std::int64_t position) const {
  if (position <= start) return 0;
  const std::int64_t distance = position - start;
  return distance / row_step * width + std::min(width, ceil_div(distance % row_step, step));
}

void write_tiles(std::span<const client::Part> parts, PieceReader& reader,
                 const formats::Layout& layout, formats::Format format, const wire::File& file) {
  if (format == formats::Format::npy) {
    // `ArrayWriter` takes whole rows, and one row may be larger than memory.
    file.write(formats::npy_header(layout));
    write_bare_tiles(parts, reader, layout, file);
    return;
  }
  formats::ArrayWriter writer(file, format, layout);
  assemble(stored_tiles(parts, layout), reader, layout, layout.columns,
           [&](std::string_view rows) { writer.append(rows); });
  writer.finish();
}

void write_bare_tiles(std::span<const client::Part> parts, PieceReader& reader,
                      const formats::Layout& layout, const wire::File& file) {
  const std::vector<StoredTile> tiles = stored_tiles(parts, layout);
  if (std::all_of(tiles.begin(), tiles.end(), std::mem_fn(&StoredTile::is_contiguous))) {
    concatenate(tiles, reader, file);
  } else {
    assemble(tiles, reader, layout, 1, [&](std::string_view elements) { file.write(elements); });
  }
}

}  // namespace skep::jobs
