#pragma once

#include <cstddef>
#include <cstdint>

/// Every bound that a reader enforces. docs/formats.md lists them for users.
namespace skep::formats::limits {

/// Elements in one array. Its size in bytes is then far from overflowing.
inline constexpr std::int64_t kElements = std::int64_t{1} << 40;
/// A Matrix Market matrix with its zeros written out, which a few bytes of header can ask for.
inline constexpr std::int64_t kDenseBytes = std::int64_t{16} << 30;
/// The description at the start of a .npy file.
inline constexpr std::int64_t kNpyHeaderBytes = 64 << 10;
/// One line of text, or one row of a table whose quoted cells span lines.
inline constexpr std::size_t kLineBytes = 64 << 20;
/// Cells in one row of a table.
inline constexpr std::size_t kRowCells = 1 << 22;

}  // namespace skep::formats::limits
