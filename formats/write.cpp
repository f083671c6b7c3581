#include "formats/write.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "formats/bytes.hpp"
#include "formats/source.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

/// A multiple of every element's size.
constexpr std::int64_t kWriteStepBytes = 1 << 20;
constexpr std::size_t kMtxHeldBytes = 16 << 20;
/// The longest that a double gets, as in -2.2250738585072014e-308.
constexpr std::size_t kNumberWidth = 24;

double imaginary_at(const char* bytes) { return load<double>(bytes + sizeof(double)); }

/// A float32 comes here widened, and is not shortened to its own digits: most readers parse into
/// float64, where 0.1 is not the float32 nearest to 0.1.
///
/// Whole numbers end in .0, so that no reader takes the row 1,234 for one number.
void append_number(std::string& text, double value) {
  std::array<char, kNumberWidth> digits;
  char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), value);
  text.append(digits.data(), end);
  if (std::all_of(digits.data(), end, [](char c) { return c == '-' || (c >= '0' && c <= '9'); })) {
    text += ".0";
  }
}

/// An element, or the real part of a complex one.
void append_real(std::string& text, const char* bytes, Element element) {
  if (element != Element::int64) return append_number(text, real_at(bytes, element));
  text += std::to_string(load<std::int64_t>(bytes));
}

std::size_t mtx_line_bytes(Element element) {
  return (element == Element::complex128 ? 2 : 1) * (kNumberWidth + 1);
}

/// Lines are padded to one length, so that the place of each is known before the rest are written.
void append_mtx_line(std::string& text, const char* bytes, Element element) {
  const std::size_t end = text.size() + mtx_line_bytes(element);
  append_real(text, bytes, element);
  if (element == Element::complex128) {
    text += ' ';
    append_number(text, imaginary_at(bytes));
  }
  text.resize(end - 1, ' ');
  text += '\n';
}

std::string mtx_header(const Layout& layout) {
  return fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                     layout.element == Element::complex128 ? "complex"
                     : layout.element == Element::int64    ? "integer"
                                                           : "real",
                     layout.rows, layout.columns);
}

std::int64_t bytes_in(const Layout& layout) {
  return layout.rows * layout.columns * size_of(layout.element);
}

}  // namespace

Format output_format(std::string_view path) {
  const std::string lower = wire::lower_case(path);
  if (lower.ends_with(".npy")) return Format::npy;
  if (lower.ends_with(".csv")) return Format::csv;
  if (lower.ends_with(".mtx")) return Format::mtx;
  throw wire::BadInput(
      fmt::format("cannot tell which format to write to {}; end its name in .npy, .csv or .mtx",
                  wire::printable(path)));
}

std::string npy_header(const Layout& layout) {
  constexpr std::string_view kMagicAndVersion("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t kPrefixBytes = kMagicAndVersion.size() + 2;
  constexpr std::size_t kAlignment = 64;
  std::string description =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},{}), }}",
                  std::endian::native == std::endian::little ? '<' : '>',
                  layout.element == Element::complex128 ? 'c'
                  : layout.element == Element::int64    ? 'i'
                                                        : 'f',
                  size_of(layout.element), layout.rows,
                  layout.is_vector ? "" : fmt::format(" {}", layout.columns));
  description.append(kAlignment - 1 - (kPrefixBytes + description.size()) % kAlignment, ' ');
  description += '\n';

  std::string header(kMagicAndVersion);
  header += static_cast<char>(description.size() & 0xff);
  header += static_cast<char>(description.size() >> 8);
  return header + description;
}

ArrayWriter::ArrayWriter(const wire::File& file, Format format, const Layout& layout)
    : file_(file), format_(format), layout_(layout) {
  if (format == Format::csv) return;
  const std::string header = format == Format::npy ? npy_header(layout) : mtx_header(layout);
  file_.write(header);
  header_bytes_ = std::ssize(header);
}

void ArrayWriter::append(std::string_view rows) {
  count(std::ssize(rows));
  constexpr auto kStep = static_cast<std::size_t>(kWriteStepBytes);
  for (std::size_t done = 0; done < rows.size(); done += kStep) put(rows.substr(done, kStep));
}

void ArrayWriter::append(const wire::Content& rows) {
  if (!rows.in_file()) return append(rows.bytes.data);
  count(rows.size);
  const wire::File source = wire::File::open(rows.path.data);
  if (format_ == Format::npy) return file_.copy_from(source, rows.offset, rows.size);
  std::string step;
  for (std::int64_t done = 0; done < rows.size; done += kWriteStepBytes) {
    step.resize(static_cast<std::size_t>(std::min(kWriteStepBytes, rows.size - done)));
    source.read_at(rows.offset + done, step);
    put(step);
  }
}

void ArrayWriter::finish() {
  if (appended_bytes_ != bytes_in(layout_)) {
    throw wire::Error(wire::Code::failed,
                      fmt::format("only {} of the {} bytes of data for {} arrived", appended_bytes_,
                                  bytes_in(layout_), wire::printable(file_.path())));
  }
  flush_mtx();
}

void ArrayWriter::count(std::int64_t bytes) {
  if (bytes % size_of(layout_.element) != 0 || bytes > bytes_in(layout_) - appended_bytes_) {
    throw wire::Error(wire::Code::failed,
                      fmt::format("the data for {} does not fit its shape, {} x {}",
                                  wire::printable(file_.path()), layout_.rows, layout_.columns));
  }
  appended_bytes_ += bytes;
}

void ArrayWriter::put(std::string_view elements) {
  switch (format_) {
    case Format::npy:
      return file_.write(elements);
    case Format::csv:
      return put_csv(elements);
    case Format::mtx:
      held_ += elements;
      if (held_.size() >= kMtxHeldBytes) flush_mtx();
  }
}

void ArrayWriter::put_csv(std::string_view elements) {
  const auto size = static_cast<std::size_t>(size_of(layout_.element));
  std::string text;
  for (std::size_t at = 0; at < elements.size(); at += size) {
    append_real(text, &elements[at], layout_.element);
    if (layout_.element == Element::complex128) {
      const double imaginary = imaginary_at(&elements[at]);
      if (!std::signbit(imaginary)) text += '+';
      append_number(text, imaginary);
      text += 'j';
    }
    text += ++written_elements_ % layout_.columns == 0 ? '\n' : ',';
  }
  file_.write(text);
}

void ArrayWriter::flush_mtx() {
  const std::int64_t size = size_of(layout_.element);
  const std::int64_t held = std::ssize(held_) / size;
  const auto line_bytes = static_cast<std::int64_t>(mtx_line_bytes(layout_.element));
  std::string text;
  std::int64_t text_offset = 0;
  for (std::int64_t top = 0; top < std::min(held, layout_.columns); ++top) {
    const std::int64_t column = (written_elements_ + top) % layout_.columns;
    std::int64_t row = (written_elements_ + top) / layout_.columns;
    for (std::int64_t i = top; i < held; i += layout_.columns, ++row) {
      const std::int64_t offset = header_bytes_ + (column * layout_.rows + row) * line_bytes;
      if (offset != text_offset + std::ssize(text) || std::ssize(text) >= kWriteStepBytes) {
        file_.write_at(text_offset, text);
        text.clear();
        text_offset = offset;
      }
      append_mtx_line(text, &held_[static_cast<std::size_t>(i * size)], layout_.element);
    }
  }
  file_.write_at(text_offset, text);
  written_elements_ += held;
  held_.clear();
}

}  // namespace skep::formats
