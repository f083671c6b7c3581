#include <doctest/doctest.h>

#include "formats/read.hpp"
#include "jobs/arrays/matmul.hpp"
#include "jobs/arrays/peaks.hpp"
#include "kernels/fft/fft_kind.hpp"
#include "kernels/matmul/matmul_kind.hpp"
#include "tests/arrays/matrix.hpp"
#include "tests/support/skip.hpp"

namespace skep::test {
namespace {

const jobs::Capacity kEightWays{.min_tasks = 8};

class Samples {
 public:
  /// False if the case has to be skipped.
  explicit operator bool() const { return folder_.has_value(); }

  [[nodiscard]] formats::Array read(const std::string& name,
                                    const formats::ReadOptions& options = {}) const {
    return formats::read_array(*folder_ + "/" + name, options, scratch_.path());
  }

 private:
  std::optional<std::string> folder_ = samples_or_skip();
  wire::TempFolder scratch_;
};

jobs::Peak strongest_peak(const formats::Array& signal) {
  ArrayJobs grid{kernels::make_fft()};
  grid.fft(signal, kEightWays);
  return jobs::find_peaks(grid.args, grid.parts).signals.at(0).peaks.at(0);
}

TEST_CASE("the sample Fourier matrix has its published transform") {
  const Samples samples;
  if (!samples) return;
  ArrayJobs grid{kernels::make_fft()};
  CHECK(relative_error(grid.fft(samples.read("matrices/fourier_in.mtx"), kEightWays),
                       from_array(samples.read("matrices/fourier_out1.mtx"))) < 1e-12);
}

TEST_CASE("the sample tone, sunspots and weather peak where they are known to") {
  const Samples samples;
  if (!samples) return;
  CHECK(strongest_peak(samples.read("audio/sine-1khz.wav")).frequency == doctest::Approx(1000));
  CHECK(strongest_peak(samples.read("tables/sunspots.csv", {.column = "SUNACTIVITY"})).period ==
        doctest::Approx(11.04).epsilon(0.001));
  CHECK(strongest_peak(samples.read("tables/seattle-weather.csv", {.column = "temp_max"})).period ==
        doctest::Approx(365.25));
}

TEST_CASE("the karate club has 45 triangles") {
  const Samples samples;
  if (!samples) return;
  ArrayJobs grid{kernels::make_matmul()};
  const formats::Array club = samples.read("matrices/karate.mtx");
  const Matrix cube = grid.matmul(to_array(grid.matmul(club, club)), club, kEightWays);
  Complex trace;
  for (std::int64_t i = 0; i < cube.rows; ++i) trace += cube.at(i, i);
  CHECK(trace == Complex(6 * 45));
}

TEST_CASE("the square of a stiffness matrix is accepted, but not with a zeroed row") {
  const Samples samples;
  if (!samples) return;
  ArrayJobs grid{kernels::make_matmul()};
  const formats::Array matrix = samples.read("matrices/bcsstk13.mtx");
  const auto row_bytes = static_cast<std::size_t>(matrix.columns) * sizeof(double);
  grid.driver.tamper = [&](const jobs::Result& result, wire::Value&,
                           std::vector<std::string>& outputs) {
    outputs[0].replace(static_cast<std::size_t>(result.task) * row_bytes, row_bytes, row_bytes, 0);
  };
  grid.driver.run(jobs::draft_matmul(matrix, "a", matrix, "a", ""), kEightWays);
  CHECK(grid.driver.rejections.size() == 8);
}

TEST_CASE("a sample that is not square cannot be squared") {
  const Samples samples;
  if (!samples) return;
  const formats::Array matrix = samples.read("matrices/lp_e226.mtx");
  CHECK_THROWS_WITH_AS(jobs::draft_matmul(matrix, "a", matrix, "b", ""),
                       doctest::Contains("a (223 x 472) by b (223 x 472)"), wire::BadInput);
}

}  // namespace
}  // namespace skep::test
