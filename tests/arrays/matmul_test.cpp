#include "jobs/arrays/matmul.hpp"

#include <doctest/doctest.h>

#include <limits>

#include "kernels/matmul/matmul_kind.hpp"
#include "tests/arrays/matrix.hpp"

namespace skep::test {
namespace {

const jobs::Capacity kMatmulCapacities[] = {{}, {.min_tasks = 8}, {.task_memory = 6 << 10}};

Matrix naive_product(const Matrix& a, const Matrix& b) {
  Matrix product{std::max(a.element, b.element), a.rows, b.columns};
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t i = 0; i < a.columns; ++i) {
      for (std::int64_t column = 0; column < b.columns; ++column) {
        product.at(row, column) += a.at(row, i) * b.at(i, column);
      }
    }
  }
  return product;
}

double accuracy_of(Element element) { return element == Element::float32 ? 1e-5 : 1e-13; }

/// Zeroes row `row` of each output that has rows of `row_bytes`.
KindDriver::Tamper zero_row(std::size_t row, std::size_t row_bytes) {
  return [=](const jobs::Result&, wire::Value&, std::vector<std::string>& outputs) {
    outputs[0].replace(row * row_bytes, row_bytes, row_bytes, '\0');
  };
}

TEST_CASE("products of every shape and pair of types are right, however they are split") {
  ArrayJobs grid{kernels::make_matmul()};
  const std::array<std::int64_t, 3> shapes[] = {{1, 1, 1},  {2, 3, 2},   {31, 29, 37},
                                                {40, 1, 9}, {1, 700, 1}, {3, 5, 400}};
  for (const auto& [rows, inner, columns] : shapes) {
    for (const Element a_element : kAllElements) {
      for (const Element b_element : kAllElements) {
        const Matrix a = random_matrix(rows, inner, a_element);
        const Matrix b = random_matrix(inner, columns, b_element);
        const Matrix expected = naive_product(a, b);
        for (const jobs::Capacity& capacity : kMatmulCapacities) {
          CAPTURE(expected.shape());
          const Matrix found = grid.matmul(to_array(a), to_array(b), capacity);
          CHECK(found.element == expected.element);
          CHECK(found.shape() == expected.shape());
          CHECK(relative_error(found, expected) < accuracy_of(expected.element));
          CHECK(grid.driver.largest_task_bytes <= capacity.task_memory);
          CHECK(grid.driver.tasks_run >= std::min(capacity.min_tasks, rows * inner * columns));
        }
      }
    }
  }
}

TEST_CASE("a product is right, and checked, when B is regrouped first and panels are added last") {
  ArrayJobs grid{kernels::make_matmul()};
  const formats::Array a = to_array(random_matrix(400, 4000, Element::float32));
  const formats::Array b = to_array(random_matrix(4000, 400));
  const Matrix expected = grid.matmul(a, b);
  const jobs::Capacity capacity{.task_memory = 2 << 20};
  CHECK(relative_error(grid.matmul(a, b, capacity), expected) < 1e-13);
  CHECK(grid.driver.largest_task_bytes <= capacity.task_memory);
  REQUIRE(grid.driver.stages_opened == 3);
  for (const std::int64_t stage : {1, 2, 3}) {
    grid.driver.tamper = nudge_one_double(stage, 1e-4);
    CHECK(relative_error(grid.matmul(a, b, capacity), expected) < 1e-13);
    CHECK(!grid.driver.rejections.empty());
  }
}

TEST_CASE("operands of several blobs multiply as one, even with a row longer than a blob") {
  ArrayJobs grid{kernels::make_matmul()};
  for (const auto& [inner, columns] : {std::pair{2200, 1000}, {2, 2'200'000}}) {
    // Every number in B is 2 but its last, which is 3.
    std::vector<double> numbers(static_cast<std::size_t>(inner * columns), 2);
    numbers.back() = 3;
    const formats::Array b{Element::float64, inner, columns, false,
                           wire::Content::of(std::string(wire::bytes_of(std::span(numbers))))};
    Matrix a{Element::float64, 1, inner};
    a.at(0, 0) = 10;
    a.at(0, inner - 1) = 1;
    const Matrix found = grid.matmul(to_array(a), b);
    CHECK(std::count(found.numbers.begin(), found.numbers.end(), Complex(22)) == columns - 1);
    CHECK(found.numbers.back() == Complex(23));
  }
}

TEST_CASE("a vector operand gives a vector") {
  ArrayJobs grid{kernels::make_matmul()};
  const Matrix vector = random_vector(6);
  const Matrix tall = random_matrix(6, 4);
  const Matrix expected = naive_product(transposed(vector), tall);
  for (const Matrix& found : {grid.matmul(to_array(vector), to_array(tall)),
                              grid.matmul(to_array(transposed(tall)), to_array(vector))}) {
    CHECK(found.shape() == "(4,)");
    CHECK(relative_error(found, expected) < 1e-15);
  }
}

TEST_CASE("two vectors give a number, which has no dimensions") {
  ArrayJobs grid{kernels::make_matmul()};
  const formats::Array vector = to_array({Element::float64, 2, 1, true, {3, 4}});
  const jobs::Draft draft = jobs::draft_matmul(vector, "a", vector, "b", "");
  const std::vector<jobs::Part> parts = grid.driver.run(draft);
  const auto written = [&](formats::Format format) {
    return written_by([&](const wire::File& file) {
      jobs::write_matmul(draft.args, parts, grid.driver, format, file);
    });
  };
  CHECK(parse_text(written(formats::Format::csv)).numbers == std::vector<Complex>{25});
  CHECK(written(formats::Format::npy).find("'shape': ()") != std::string::npos);
}

TEST_CASE("an empty dimension gives an empty product, or zeros") {
  ArrayJobs grid{kernels::make_matmul()};
  CHECK(grid.matmul(to_array(random_matrix(0, 3)), to_array(random_matrix(3, 2))).shape() ==
        "(0, 2)");
  const Matrix zeros = grid.matmul(to_array(random_matrix(3, 0)), to_array(random_matrix(0, 2)));
  CHECK(zeros.shape() == "(3, 2)");
  CHECK(zeros.numbers == std::vector<Complex>(6));
}

TEST_CASE("mismatched shapes are refused, naming both") {
  CHECK_THROWS_WITH_AS(jobs::draft_matmul(to_array(random_matrix(2, 3)), "a.csv",
                                          to_array(random_vector(4)), "b.npy", ""),
                       "cannot multiply a.csv (2 x 3) by b.npy (a vector of 4): the first has 3 "
                       "columns and the second has 4 elements, but these must be equal",
                       wire::BadInput);
}

TEST_CASE("the notes of both operands reach the user, each once") {
  formats::Array a = to_array(random_matrix(2, 2));
  formats::Array b = a;
  a.notes = {"inexact"};
  b.notes = {"inexact", "labels left out"};
  CHECK(jobs::draft_matmul(a, "a", b, "b", "").notes == b.notes);
}

TEST_CASE("a product in tiles reads back from text bit for bit") {
  ArrayJobs grid{kernels::make_matmul()};
  const Matrix product = grid.matmul(to_array(random_matrix(30, 8)), to_array(random_matrix(8, 90)),
                                     {.task_memory = 6 << 10});
  for (const formats::Format format : {formats::Format::csv, formats::Format::mtx}) {
    const std::string text = written_by([&](const wire::File& file) {
      jobs::write_matmul(grid.args, grid.parts, grid.driver, format, file);
    });
    CHECK(parse_text(text).numbers == product.numbers);
  }
}

TEST_CASE("an answer that lacks a tile is not written") {
  ArrayJobs grid{kernels::make_matmul()};
  grid.driver.max_tasks = 2;
  const formats::Array square = to_array(random_matrix(8, 8));
  CHECK_THROWS_AS(grid.matmul(square, square, {.min_tasks = 4}), wire::Error);
}

TEST_CASE("NaN and infinities reach their own rows and columns of a product") {
  ArrayJobs grid{kernels::make_matmul()};
  Matrix a = random_matrix(20, 30);
  Matrix b = random_matrix(30, 25);
  a.at(3, 5) = std::nan("");
  b.at(7, 11) = std::numeric_limits<double>::infinity();
  for (const jobs::Capacity& capacity : kMatmulCapacities) {
    const Matrix found = grid.matmul(to_array(a), to_array(b), capacity);
    for (std::int64_t row = 0; row < found.rows; ++row) {
      for (std::int64_t column = 0; column < found.columns; ++column) {
        CHECK(std::isnan(found.at(row, column).real()) == (row == 3));
        CHECK(std::isinf(found.at(row, column).real()) == (row != 3 && column == 11));
      }
    }
  }

  grid.driver.tamper = zero_row(4, 25 * sizeof(double));
  grid.matmul(to_array(a), to_array(b));
  CHECK(grid.driver.rejections.size() == 1);
}

TEST_CASE("the check accepts products that underflow or overflow") {
  ArrayJobs grid{kernels::make_matmul()};
  for (const Element element : kAllElements) {
    const int most = element == Element::float32 ? 127 : 1023;
    const int exponents[] = {-most - 15, -most, -most / 2 - 5, 0, most / 2, most};
    for (const int a_exponent : exponents) {
      for (const int b_exponent : exponents) {
        grid.matmul(to_array(scaled(random_matrix(9, 40, element), std::ldexp(1, a_exponent))),
                    to_array(scaled(random_matrix(40, 11, element), std::ldexp(1, b_exponent))));
        CHECK(grid.driver.rejections.empty());
      }
    }
  }
}

TEST_CASE("a zeroed row is caught, however small it is beside the others") {
  ArrayJobs grid{kernels::make_matmul()};
  for (const Element element : kAllElements) {
    Matrix a = random_matrix(6, 1000, element);
    for (std::int64_t i = 0; i < a.columns; ++i) a.at(2, i) *= 0x1p-70;
    grid.driver.tamper = zero_row(2, static_cast<std::size_t>(300 * size_of(element)));
    grid.matmul(to_array(a), to_array(random_matrix(1000, 300, element)));
    CHECK(grid.driver.rejections ==
          std::vector<std::string>{"row 3 of the tile is not the product of its inputs"});
  }
}

TEST_CASE("a product with one wrong number or a wrong size is caught") {
  ArrayJobs grid{kernels::make_matmul()};
  using Outputs = std::vector<std::string>;
  const KindDriver::Tamper damages[] = {
      nudge_one_double(1, 1e-8), nudge_one_double(1, std::nan("")),
      [](const jobs::Result&, wire::Value&, Outputs& outputs) { outputs[0] += "12345678"; },
      [](const jobs::Result&, wire::Value&, Outputs& outputs) { outputs.push_back(outputs[0]); }};
  for (const KindDriver::Tamper& damage : damages) {
    for (const Element element : {Element::float64, Element::complex128}) {
      grid.driver.tamper = damage;
      const formats::Array square = to_array(random_matrix(50, 50, element));
      grid.matmul(square, square);
      CHECK(grid.driver.rejections.size() == 1);
    }
  }
}

}  // namespace
}  // namespace skep::test
