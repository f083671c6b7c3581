#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/array.hpp"
#include "wire/file.hpp"

namespace skep::formats {

enum class Format { npy, csv, mtx };

/// The format that the extension of `path` asks for, in any case. Throws `wire::BadInput` for any
/// other. It touches no file, so call it before doing any work.
Format output_format(std::string_view path);

/// What is to be written.
struct Layout {
  Element element = Element::float64;
  std::int64_t rows = 0;
  /// 1 for a vector.
  std::int64_t columns = 0;
  /// A .npy file gets the shape `(rows,)`. The text formats show a vector as one column.
  bool is_vector = false;
};

/// The start of a .npy file. The elements follow it directly, row by row, as they are in memory.
std::string npy_header(const Layout& layout);

/// Writes one array from its first row to its last, in bounded memory. Text reads back bit for
/// bit, except that a NaN keeps only its sign.
///
/// .npy and CSV never seek, so they can go to a pipe. Matrix Market lists an array column by
/// column, so it needs an empty file that can seek.
class ArrayWriter {
 public:
  /// `file` must outlive the writer.
  ArrayWriter(const wire::File& file, Format format, const Layout& layout);

  /// Adds the next whole rows, in this machine's byte order. They need no alignment.
  void append(std::string_view rows);
  void append(const wire::Content& rows);

  /// Writes what is still buffered. Throws `wire::Error` unless every row was appended.
  void finish();

 private:
  void count(std::int64_t bytes);
  void put(std::string_view elements);
  void put_csv(std::string_view elements);
  void flush_mtx();

  const wire::File& file_;
  Format format_;
  Layout layout_;
  std::int64_t header_bytes_ = 0;
  std::int64_t appended_bytes_ = 0;
  std::int64_t written_elements_ = 0;
  /// Matrix Market only: elements held back, so that each column is written in long runs.
  std::string held_;
};

}  // namespace skep::formats
