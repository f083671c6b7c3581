#include "tests/arrays/matrix.hpp"

#include <fmt/core.h>

#include <cstring>

#include "formats/read.hpp"
#include "jobs/arrays/matmul.hpp"

namespace skep::test {

std::string Matrix::shape() const {
  return is_vector ? fmt::format("({},)", rows) : fmt::format("({}, {})", rows, columns);
}

Matrix random_matrix(std::int64_t rows, std::int64_t columns, Element element) {
  auto state = static_cast<std::uint64_t>(rows * 7919 + columns);
  const auto next = [&] {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<double>(state >> 11) * 0x1p-52 - 1;
  };
  Matrix matrix{element, rows, columns};
  for (Complex& number : matrix.numbers) {
    const double real = element == Element::float32 ? static_cast<float>(next()) : next();
    number = {real, element == Element::complex128 ? next() : 0};
  }
  return matrix;
}

Matrix random_vector(std::int64_t length, Element element) {
  Matrix vector = random_matrix(length, 1, element);
  vector.is_vector = true;
  return vector;
}

Matrix scaled(Matrix matrix, double factor) {
  for (Complex& number : matrix.numbers) number *= factor;
  return matrix;
}

Matrix transposed(const Matrix& matrix) {
  Matrix turned{matrix.element, matrix.columns, matrix.rows};
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (std::int64_t column = 0; column < matrix.columns; ++column) {
      turned.at(column, row) = matrix.at(row, column);
    }
  }
  return turned;
}

formats::Array to_array(const Matrix& matrix) {
  const auto size = static_cast<std::size_t>(size_of(matrix.element));
  std::string bytes(matrix.numbers.size() * size, '\0');
  char* to = bytes.data();
  for (const Complex& number : matrix.numbers) {
    const auto single = static_cast<float>(number.real());
    const void* from = &number;
    std::memcpy(to, matrix.element == Element::float32 ? &single : from, size);
    to += size;
  }
  return {matrix.element, matrix.rows, matrix.columns, matrix.is_vector,
          wire::Content::of(std::move(bytes))};
}

Matrix from_array(const formats::Array& array) {
  Matrix matrix{array.element, array.rows, array.columns, array.is_vector};
  const wire::Mapped mapped(array.data);
  const auto assign = [&](auto numbers) { matrix.numbers.assign(numbers.begin(), numbers.end()); };
  if (array.element == Element::float32) assign(wire::view_as<float>(mapped.bytes()));
  if (array.element == Element::float64) assign(wire::view_as<double>(mapped.bytes()));
  if (array.element == Element::complex128) assign(wire::view_as<Complex>(mapped.bytes()));
  return matrix;
}

double relative_error(const Matrix& found, const Matrix& expected) {
  if (found.numbers.size() != expected.numbers.size()) return std::nan("");
  double largest = 0;
  double worst = 0;
  for (std::size_t i = 0; i < found.numbers.size(); ++i) {
    const double error = std::abs(found.numbers[i] - expected.numbers[i]);
    if (std::isnan(error)) return error;
    worst = std::max(worst, error);
    largest = std::max(largest, std::abs(expected.numbers[i]));
  }
  return worst == 0 ? 0 : worst / largest;
}

std::string written_by(const std::function<void(const wire::File&)>& write) {
  const wire::TempFolder folder;
  write(wire::File::create(folder / "answer"));
  return wire::File::open(folder / "answer").read_to_end();
}

Matrix parse_npy(const std::string& bytes) {
  const std::size_t data = bytes.find('\n', bytes.find('}')) + 1;
  const std::string header = bytes.substr(10, data - 10);
  const auto has = [&](const char* text) { return header.find(text) != std::string::npos; };
  const Element element = has("f4")   ? Element::float32
                          : has("f8") ? Element::float64
                                      : Element::complex128;
  const std::string shape = header.substr(header.find('(') + 1);
  const bool is_vector = has(",)");
  return from_array({element, std::stoll(shape),
                     is_vector ? 1 : std::stoll(shape.substr(shape.find(',') + 1)), is_vector,
                     wire::Content::of(bytes.substr(data))});
}

Matrix parse_text(const std::string& text) {
  const wire::TempFolder folder;
  wire::File::create(folder / "text").write(text);
  return from_array(
      formats::read_array(folder / "text", {.use = formats::Use::matrix}, folder.path()));
}

KindDriver::Tamper nudge_one_double(std::int64_t stage, double by) {
  return [=](const jobs::Result& result, wire::Value&, std::vector<std::string>& outputs) {
    if (result.stage != stage) return;
    const std::size_t count = outputs[0].size() / sizeof(double);
    char* place = &outputs[0][static_cast<std::size_t>(result.task + 1) * 37 % count * 8];
    double number = 0;
    std::memcpy(&number, place, sizeof number);
    number += by;
    std::memcpy(place, &number, sizeof number);
  };
}

Matrix ArrayJobs::fft(const formats::Array& input, const jobs::Capacity& capacity,
                      const jobs::FftOptions& options) {
  const wire::TempFolder scratch;
  const jobs::Draft draft = jobs::draft_fft(input, "in.npy", options, scratch.path());
  args = draft.args;
  parts = driver.run(draft, capacity);
  return parse_npy(written_by([&](const wire::File& file) {
    jobs::write_fft(args, parts, driver, formats::Format::npy, file);
  }));
}

Matrix ArrayJobs::matmul(const formats::Array& a, const formats::Array& b,
                         const jobs::Capacity& capacity) {
  const jobs::Draft draft = jobs::draft_matmul(a, "a.npy", b, "b.npy", "");
  args = draft.args;
  parts = driver.run(draft, capacity);
  return parse_npy(written_by([&](const wire::File& file) {
    jobs::write_matmul(args, parts, driver, formats::Format::npy, file);
  }));
}

}  // namespace skep::test
