#include <doctest/doctest.h>

#include <limits>
#include <numbers>

#include "kernels/fft/fft_kind.hpp"
#include "kernels/fft/roots.hpp"
#include "tests/arrays/matrix.hpp"

namespace skep::test {
namespace {

constexpr double kFftAccuracy = 1e-14;
/// With these, a length is transformed whole, in four steps if it has factors, or by Bluestein.
const jobs::Capacity kFftCapacities[] = {{}, {.min_tasks = 3}, {.task_memory = 4 << 10}};

Complex turn(std::int64_t numerator, std::int64_t denominator) {
  const auto share = static_cast<long double>(numerator % denominator) / denominator;
  return Complex(std::polar(1.0L, 2 * std::numbers::pi_v<long double> * share));
}

/// Of each column, by the definition.
Matrix naive_dft(const Matrix& input, bool inverse = false) {
  const std::int64_t length = input.rows;
  std::vector<Complex> roots;
  for (std::int64_t i = 0; i < length; ++i) roots.push_back(turn(inverse ? i : -i, length));
  Matrix output{Element::complex128, length, input.columns, input.columns == 1};
  for (std::int64_t column = 0; column < input.columns; ++column) {
    for (std::int64_t bin = 0; bin < length; ++bin) {
      for (std::int64_t i = 0; i < length; ++i) {
        output.at(bin, column) +=
            input.at(i, column) * roots[static_cast<std::size_t>(i * bin % length)];
      }
    }
  }
  return scaled(output, inverse ? 1 / static_cast<double>(length) : 1);
}

bool is_finite(Complex number) { return std::isfinite(number.real() + number.imag()); }

TEST_CASE("every short length transforms as defined, however it is split") {
  ArrayJobs grid{kernels::make_fft()};
  for (std::int64_t length = 1; length <= 50; ++length) {
    const Matrix signal = random_vector(length, kAllElements[length % 3]);
    for (const bool inverse : {false, true}) {
      const Matrix expected = naive_dft(signal, inverse);
      for (const jobs::Capacity& capacity : kFftCapacities) {
        CAPTURE(length);
        const Matrix found = grid.fft(to_array(signal), capacity, {.inverse = inverse});
        CHECK(found.shape() == expected.shape());
        CHECK(relative_error(found, expected) < kFftAccuracy);
      }
    }
  }
}

TEST_CASE("a length with factors takes two stages and a prime takes three") {
  ArrayJobs grid{kernels::make_fft()};
  for (const auto& [length, stages] : {std::pair{1024, 2}, {1155, 2}, {1009, 3}, {2 * 509, 3}}) {
    CAPTURE(length);
    const Matrix signal = random_vector(length, Element::complex128);
    const Matrix found = grid.fft(to_array(signal), {.task_memory = 16 << 10});
    CHECK(relative_error(found, naive_dft(signal)) < kFftAccuracy);
    CHECK(grid.driver.stages_opened == stages);
    CHECK(grid.driver.largest_task_bytes <= 16 << 10);
  }
}

TEST_CASE("long signals keep their accuracy in stages, within the memory of a task") {
  ArrayJobs grid{kernels::make_fft()};
  for (const std::int64_t length : {1 << 18, 200'003}) {
    CAPTURE(length);
    const formats::Array signal = to_array(random_vector(length));
    const Matrix whole = grid.fft(signal);
    REQUIRE(grid.driver.tasks_run == 1);
    CHECK(relative_error(grid.fft(signal, {.task_memory = 1 << 20}), whole) < kFftAccuracy);
    CHECK(grid.driver.largest_task_bytes <= 1 << 20);
  }
}

TEST_CASE("a chirp stays accurate where the square of its index passes 64 bits") {
  // The square of half the order is a multiple of it, so from there the chirp starts afresh.
  constexpr std::int64_t kOrder = 12'000'000'004;
  std::vector<Complex> line(100, 1);
  kernels::Roots(kOrder, 1).chirp(line, kOrder / 2, 1'000'003);
  for (std::int64_t i = 0; i < 100; ++i) {
    const Complex expected = turn(i * 1'000'003 * i * 1'000'003, kOrder);
    CHECK(std::abs(line[static_cast<std::size_t>(i)] - expected) < 2e-15);
  }
}

TEST_CASE("each column is a signal, or each row along axis 1") {
  ArrayJobs grid{kernels::make_fft()};
  for (const auto& [length, signals] : {std::pair{60, 2}, {53, 3}, {8, 21}, {2, 2}}) {
    for (const Element element : kAllElements) {
      const Matrix table = random_matrix(length, signals, element);
      const Matrix expected = naive_dft(table);
      for (const jobs::Capacity& capacity : {jobs::Capacity{}, jobs::Capacity{.min_tasks = 8}}) {
        CAPTURE(length);
        const Matrix by_columns = grid.fft(to_array(table), capacity);
        CHECK(by_columns.shape() == table.shape());
        CHECK(relative_error(by_columns, expected) < kFftAccuracy);
        const Matrix by_rows = grid.fft(to_array(transposed(table)), capacity, {.axis = 1});
        CHECK(by_rows.shape() == transposed(table).shape());
        CHECK(relative_error(transposed(by_rows), expected) < kFftAccuracy);
      }
    }
  }
}

TEST_CASE("a table too large to turn at once gives the same by columns as by rows") {
  ArrayJobs grid{kernels::make_fft()};
  const Matrix table = random_matrix(1030, 1040, Element::float32);
  const Matrix by_rows = grid.fft(to_array(transposed(table)), {}, {.axis = 1});
  CHECK(relative_error(grid.fft(to_array(table)), transposed(by_rows)) < kFftAccuracy);
}

TEST_CASE("a single row is one signal, unless axis 0 is asked for") {
  ArrayJobs grid{kernels::make_fft()};
  const Matrix row = random_matrix(1, 12);
  const Matrix found = grid.fft(to_array(row));
  CHECK(found.shape() == "(12,)");
  CHECK(relative_error(found, naive_dft(transposed(row))) < kFftAccuracy);
  CHECK(grid.fft(to_array(transposed(row))).shape() == "(12,)");

  const Matrix unchanged = grid.fft(to_array(row), {}, {.axis = 0});
  CHECK(unchanged.shape() == "(1, 12)");
  CHECK(unchanged.numbers == row.numbers);
}

TEST_CASE("no signals give an empty transform, and no samples are refused") {
  ArrayJobs grid{kernels::make_fft()};
  CHECK(grid.fft(to_array(random_matrix(5, 0))).shape() == "(5, 0)");
  CHECK_THROWS_WITH_AS(grid.fft(to_array(random_vector(0))), "in.npy has no samples",
                       wire::BadInput);
}

TEST_CASE("options that do not suit the signal are refused") {
  ArrayJobs grid{kernels::make_fft()};
  const formats::Array signal = to_array(random_vector(4));
  CHECK_THROWS_AS(grid.fft(signal, {}, {.axis = 1}), wire::BadInput);
  CHECK_THROWS_AS(grid.fft(signal, {}, {.axis = 2}), wire::BadInput);
  CHECK_THROWS_AS(grid.fft(signal, {}, {.rate = 0}), wire::BadInput);
  CHECK_THROWS_AS(grid.fft(signal, {}, {.rate = std::nan("")}), wire::BadInput);
}

TEST_CASE("a transform has as many tasks as are asked for, even at small prime lengths") {
  ArrayJobs grid{kernels::make_fft()};
  for (const std::int64_t length : {2, 3, 4, 7, 13, 64, 309}) {
    CAPTURE(length);
    grid.fft(to_array(random_vector(length)), {.min_tasks = 8});
    CHECK(grid.driver.tasks_run >= 8);
  }
}

TEST_CASE("a NaN or an infinity spoils its own signal and no other") {
  ArrayJobs grid{kernels::make_fft()};
  for (const double bad : {std::nan(""), std::numeric_limits<double>::infinity()}) {
    for (const std::int64_t length : {60, 61}) {
      Matrix table = random_matrix(length, 2);
      table.at(7, 0) = bad;
      for (const jobs::Capacity& capacity : kFftCapacities) {
        const Matrix found = grid.fft(to_array(table), capacity);
        for (std::int64_t bin = 0; bin < length; ++bin) {
          CHECK(!is_finite(found.at(bin, 0)));
          CHECK(is_finite(found.at(bin, 1)));
        }
      }
    }
  }
}

TEST_CASE("the check accepts transforms that are zero, underflow or overflow") {
  ArrayJobs grid{kernels::make_fft()};
  for (const double scale : {0.0, 1e-320, 1e-305, 1e-160, 1e160, 1e300, 1e308}) {
    for (const std::int64_t length : {210, 211}) {
      for (const jobs::Capacity& capacity : kFftCapacities) {
        CAPTURE(scale);
        grid.fft(to_array(scaled(random_vector(length), scale)), capacity, {.inverse = scale < 1});
        CHECK(grid.driver.rejections.empty());
      }
    }
  }
}

TEST_CASE("one slightly wrong number is caught in every stage of a transform") {
  ArrayJobs grid{kernels::make_fft()};
  for (const auto& [length, signals] : {std::pair{100, 9}, {360, 1}, {359, 1}}) {
    const Matrix table = random_matrix(length, signals);
    const Matrix expected = grid.fft(to_array(table), {.min_tasks = 4});
    for (std::int64_t stage = grid.driver.stages_opened; stage >= 1; --stage) {
      CAPTURE(length);
      CAPTURE(stage);
      grid.driver.tamper = nudge_one_double(stage, 1e-7);
      CHECK(grid.fft(to_array(table), {.min_tasks = 4}).numbers == expected.numbers);
      CHECK(grid.driver.rejections.size() >= 4);
    }
    grid.driver.tamper = nullptr;
  }
}

TEST_CASE(
    "a transform with a NaN that its input lacks, a wrong size or a false outline is caught") {
  ArrayJobs grid{kernels::make_fft()};
  using Outputs = std::vector<std::string>;
  const KindDriver::Tamper damages[] = {
      nudge_one_double(1, std::nan("")),
      [](const jobs::Result&, wire::Value&, Outputs& outputs) { outputs[0].resize(16); },
      [](const jobs::Result&, wire::Value&, Outputs& outputs) { outputs.clear(); },
      [](const jobs::Result&, wire::Value& value, Outputs&) { value = "nonsense"; },
      [&](const jobs::Result&, wire::Value& value, Outputs&) {
        ArrayJobs other{kernels::make_fft()};
        other.fft(to_array(scaled(random_vector(50), 2)));
        value = other.parts.back().value;
      }};
  for (const KindDriver::Tamper& damage : damages) {
    grid.driver.tamper = damage;
    grid.fft(to_array(random_vector(50)));
    CHECK(grid.driver.rejections.size() == 1);
  }
}

TEST_CASE("a transform is written as text in the order of its bins") {
  ArrayJobs grid{kernels::make_fft()};
  grid.fft(to_array({Element::float64, 4, 2, false, {1, 0, 1, 1, 1, 0, 1, 1}}), {.min_tasks = 4});
  const std::string text = written_by([&](const wire::File& file) {
    jobs::write_fft(grid.args, grid.parts, grid.driver, formats::Format::csv, file);
  });
  const Matrix expected{Element::complex128, 4, 2, false, {4, 2, 0, 0, 0, -2, 0, 0}};
  CHECK(parse_text(text).numbers == expected.numbers);
}

}  // namespace
}  // namespace skep::test
