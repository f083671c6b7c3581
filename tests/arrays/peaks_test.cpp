#include "jobs/arrays/peaks.hpp"

#include <doctest/doctest.h>

#include <numbers>

#include "jobs/arrays/outline.hpp"
#include "kernels/fft/fft_kind.hpp"
#include "tests/arrays/matrix.hpp"

namespace skep::test {
namespace {

struct Tone {
  double cycles = 0;
  double amplitude = 0;
};

Matrix chord(std::int64_t length, std::initializer_list<Tone> tones,
             Element element = Element::float64) {
  Matrix signal{element, length, 1};
  for (std::int64_t i = 0; i < length; ++i) {
    const double turns = static_cast<double>(i) / static_cast<double>(length);
    for (const Tone& tone : tones) {
      signal.at(i, 0) += std::polar(tone.amplitude, 2 * std::numbers::pi * tone.cycles * turns);
    }
  }
  return signal;
}

std::vector<std::int64_t> peak_bins(const ArrayJobs& grid, std::size_t signal = 0) {
  const jobs::Peaks found = jobs::find_peaks(grid.args, grid.parts);
  std::vector<std::int64_t> bins;
  for (const jobs::Peak& peak : found.signals.at(signal).peaks) bins.push_back(peak.bin);
  return bins;
}

TEST_CASE("peaks come strongest first, without the mean or mirror images") {
  ArrayJobs grid{kernels::make_fft()};
  grid.fft(to_array(chord(1000, {{0, 50}, {1, 0.25}, {100, 2}, {250, 3}, {500, 1}})), {},
           {.rate = 8000});
  CHECK(peaks_table(jobs::find_peaks(grid.args, grid.parts)) ==
        "signal 1\n"
        "frequency (Hz)    period (s)     amplitude\n"
        "          2000        0.0005             3\n"
        "           800       0.00125             2\n"
        "          4000       0.00025             1\n"
        "             8         0.125          0.25\n");
}

TEST_CASE("a complex signal has negative frequencies, in cycles per sample without a rate") {
  ArrayJobs grid{kernels::make_fft()};
  grid.fft(to_array(chord(200, {{-50, 3}, {20, 1}}, Element::complex128)));
  const jobs::Peaks found = jobs::find_peaks(grid.args, grid.parts);
  CHECK(found.frequency_unit == "cycles per sample");
  const std::vector<jobs::Peak>& peaks = found.signals.at(0).peaks;
  REQUIRE(peaks.size() == 2);
  CHECK(peaks[0].frequency == -0.25);
  CHECK(peaks[0].period == 4);
  CHECK(peaks[0].amplitude == doctest::Approx(3));
  CHECK(peaks[1].frequency == 0.1);
}

TEST_CASE("a tone between bins is one peak, and every split finds the same ones") {
  ArrayJobs grid{kernels::make_fft()};
  for (const std::int64_t length : {40'000, 40'009}) {
    const formats::Array signal = to_array(chord(
        length, {{4095.6, 9}, {4170, 2}, {-12'345.3, 1}, {19'999.2, 4}}, Element::complex128));
    for (const std::int64_t tasks : {1, 8, 50}) {
      CAPTURE(tasks);
      grid.fft(signal, {.min_tasks = tasks});
      CHECK(peak_bins(grid) == std::vector<std::int64_t>{4096, 19'999, 4170, length - 12'345});
    }
  }
}

TEST_CASE("a shoulder of a stronger peak is not a peak") {
  ArrayJobs grid{kernels::make_fft()};
  grid.fft(to_array(chord(512, {{100, 9}, {101, 4}, {102, 5}, {200, 3}, {201, 0.5}, {202, 2}})));
  CHECK(peak_bins(grid) == std::vector<std::int64_t>{100, 200, 202});
}

TEST_CASE("every peak of noise is a local maximum of the whole transform") {
  ArrayJobs grid{kernels::make_fft()};
  const Matrix spectrum = grid.fft(to_array(random_vector(30'000)), {.min_tasks = 16});
  REQUIRE(peak_bins(grid).size() == 10);
  for (const std::int64_t bin : peak_bins(grid)) {
    CHECK(std::abs(spectrum.at(bin, 0)) > std::abs(spectrum.at(bin - 1, 0)));
    CHECK(std::abs(spectrum.at(bin, 0)) > std::abs(spectrum.at(bin + 1, 0)));
  }
}

TEST_CASE("the bands of an outline cover every bin once, and stay few at any length") {
  for (const std::int64_t length : {1LL, 2LL, 777LL, 100'000LL, 4'000'000'007LL}) {
    for (const Element element : {Element::float64, Element::complex128}) {
      const jobs::Transform transform{1, length, element};
      std::int64_t bands = 0;
      for (std::int64_t bin = 0; bin < outlined_bins(transform); ++bands) {
        const jobs::Range band = band_of(bin, transform);
        REQUIRE(band.begin == bin);
        REQUIRE(band_of(band.end - 1, transform) == band);
        bin = band.end;
      }
      CHECK(bands < 7000);
    }
  }
}

TEST_CASE("each signal has its own peaks under its column's name, up to a limit") {
  ArrayJobs grid{kernels::make_fft()};
  Matrix table{Element::float64, 64, 20};
  for (std::int64_t column = 0; column < table.columns; ++column) {
    const Matrix tone = chord(64, {{static_cast<double>(column + 1), 1}});
    for (std::int64_t row = 0; row < 64; ++row) table.at(row, column) = tone.at(row, 0);
  }
  formats::Array array = to_array(table);
  array.column_names.resize(20);
  array.column_names[1] = "right";
  for (const std::int64_t tasks : {1, 3, 40}) {
    grid.fft(array, {.min_tasks = tasks});
    const jobs::Peaks found = jobs::find_peaks(grid.args, grid.parts);
    REQUIRE(found.signals.size() == 16);
    CHECK(found.signals[1].name == "right");
    CHECK(found.signals[2].name == "signal 3");
    CHECK(peak_bins(grid, 15) == std::vector<std::int64_t>{16});
    CHECK(peaks_table(found).find("4 more signals not shown") != std::string::npos);
  }
}

TEST_CASE("a signal without peaks says why") {
  ArrayJobs grid{kernels::make_fft()};
  grid.fft(to_array(chord(101, {{0, 7}})));
  CHECK(peaks_table(jobs::find_peaks(grid.args, grid.parts)).ends_with("is constant\n"));
  grid.fft(to_array({Element::float64, 3, 1, true, {1, std::nan(""), 2}}));
  CHECK(peaks_table(jobs::find_peaks(grid.args, grid.parts)).ends_with("NaN or infinities\n"));
  CHECK_NOTHROW(jobs::plot_spectrum(grid.args, grid.parts));
}

TEST_CASE("a plot names its source and its unit") {
  ArrayJobs grid{kernels::make_fft()};
  grid.fft(to_array(chord(1000, {{110, 1}})), {}, {.rate = 4000});
  const std::string svg = jobs::plot_spectrum(grid.args, grid.parts);
  for (const char* text : {"<svg", "Spectrum of in.npy", "Hz", "440"}) {
    CAPTURE(text);
    CHECK(svg.find(text) != std::string::npos);
  }
}

}  // namespace
}  // namespace skep::test
