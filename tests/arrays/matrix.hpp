#pragma once

// Small dense arrays for tests, and the ways into and out of a job.

#include <complex>
#include <functional>
#include <memory>
#include <vector>

#include "formats/array.hpp"
#include "jobs/arrays/fft.hpp"
#include "tests/support/kind_driver.hpp"

namespace skep::test {

using Complex = std::complex<double>;
using formats::Element;

inline constexpr Element kAllElements[] = {Element::float32, Element::float64, Element::complex128};

/// Holds any element type as complex numbers, so that one reference serves them all.
struct Matrix {
  Element element = Element::float64;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool is_vector = false;
  std::vector<Complex> numbers = std::vector<Complex>(static_cast<std::size_t>(rows * columns));

  Complex& at(std::int64_t row, std::int64_t column) {
    return numbers[static_cast<std::size_t>(row * columns + column)];
  }
  [[nodiscard]] Complex at(std::int64_t row, std::int64_t column) const {
    return numbers[static_cast<std::size_t>(row * columns + column)];
  }
  /// As NumPy prints it.
  [[nodiscard]] std::string shape() const;
};

/// Numbers from -1 to 1 that `element` holds exactly. The same on every run.
Matrix random_matrix(std::int64_t rows, std::int64_t columns, Element element = Element::float64);
Matrix random_vector(std::int64_t length, Element element = Element::float64);
Matrix scaled(Matrix matrix, double factor);
Matrix transposed(const Matrix& matrix);

formats::Array to_array(const Matrix& matrix);
Matrix from_array(const formats::Array& array);

/// The largest difference, as a share of the largest number in `expected`. NaN if there is one.
double relative_error(const Matrix& found, const Matrix& expected);

/// What `write` puts into a file.
std::string written_by(const std::function<void(const wire::File&)>& write);
/// Unlike `formats::read_array`, it takes empty arrays too.
Matrix parse_npy(const std::string& bytes);
Matrix parse_text(const std::string& text);

/// Damages one number in the output of each task in the stage numbered `stage`.
KindDriver::Tamper nudge_one_double(std::int64_t stage, double by);

/// Runs jobs of one kind from input to answer, and keeps what the last one did.
struct ArrayJobs {
  std::unique_ptr<jobs::JobKind> kind;
  KindDriver driver{*kind};
  wire::Value args;
  std::vector<jobs::Part> parts;

  Matrix fft(const formats::Array& input, const jobs::Capacity& capacity = {},
             const jobs::FftOptions& options = {});
  Matrix matmul(const formats::Array& a, const formats::Array& b,
                const jobs::Capacity& capacity = {});
};

}  // namespace skep::test
