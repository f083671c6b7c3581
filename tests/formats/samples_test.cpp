#include <complex>
#include <numbers>

#include "tests/formats/reading.hpp"
#include "tests/support/skip.hpp"

namespace skep::formats {
namespace {

using Complex = std::complex<double>;

Complex unit_root(std::size_t power, std::size_t order) {
  return std::polar(
      1.0, -2 * std::numbers::pi * static_cast<double>(power % order) / static_cast<double>(order));
}

/// In Hz, apart from the mean, among the lowest `bins`.
double strongest_frequency(const Array& array, std::size_t bins) {
  const Doubles signal = doubles_of(array);
  Doubles sizes(bins);
  for (std::size_t bin = 1; bin < bins; ++bin) {
    Complex sum;
    for (std::size_t i = 0; i < signal.size(); ++i) {
      sum += signal[i] * unit_root(bin * i, signal.size());
    }
    sizes[bin] = std::abs(sum);
  }
  const auto strongest = std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
  return static_cast<double>(strongest) * array.rate.value() / static_cast<double>(signal.size());
}

TEST_CASE("the sample files have their known shapes") {
  const auto samples = test::samples_or_skip();
  if (!samples) return;
  struct Known {
    std::string path;
    std::int64_t rows, columns;
  };
  const wire::TempFolder scratch;
  for (const Known& known : std::vector<Known>{
           {"arrays/complex64_2d.npy", 2, 3},
           {"arrays/data_int16_2x3_corder.npy", 2, 3},
           {"arrays/stable-Z1-pdf-sample-data.npy", 4589, 5},
           {"arrays/version_v3_0_int32.npy", 2, 3},
           {"arrays/win64python2.npy", 2, 1},
           {"audio/guitar.wav", 1248533, 1},
           {"audio/pluck-pcm24-ext.wav", 3307, 2},
           {"audio/pluck-pcm8.wav", 3307, 2},
           {"audio/sine-1khz.wav", 48000, 1},
           {"audio/stereo-22050.flac", 109266, 2},
           {"audio/voice.wav", 237568, 1},
           {"matrices/bcsstk13.mtx", 2003, 2003},
           {"matrices/coordinate_hermitian_row.mtx", 3, 3},
           {"matrices/fourier_in.mtx", 512, 5},
           {"matrices/fourier_out1.mtx", 512, 5},
           {"matrices/full_symmetric.mtx", 4, 4},
           {"matrices/karate.mtx", 34, 34},
           {"matrices/lp_e226.mtx", 223, 472},
           {"matrices/nist_ex1_freeformat.mtx", 5, 5},
           {"matrices/skew_int32.mtx", 6, 6},
           {"matrices/west0067.mtx", 67, 67},
           {"matrices/young1c.mtx", 841, 841},
           {"tables/ecg-e0103.csv", 30000, 1},
           {"tables/elnino.dat", 732, 10},
           {"tables/seattle-weather.csv", 1461, 4},
           {"tables/sunspots.csv", 309, 2},
       }) {
    CAPTURE(known.path);
    const Array array = read_array(*samples + "/" + known.path, {}, scratch.path());
    CHECK(array.rows == known.rows);
    CHECK(array.columns == known.columns);
    CHECK(array.data.size == known.rows * known.columns * size_of(array.element));
  }
  check_file_refused(*samples + "/arrays/example_f64_big_endian_standard.npy", {"(2, 3, 4)"});
}

TEST_CASE("the sample tables show their known periods") {
  const auto samples = test::samples_or_skip();
  if (!samples) return;
  const wire::TempFolder scratch;
  const auto table = [&](const std::string& name, const ReadOptions& options) {
    return read_array(*samples + "/tables/" + name, options, scratch.path());
  };
  const Array sunspots = table("sunspots.csv", {.column = "SUNACTIVITY", .time = "YEAR"});
  CHECK(1 / strongest_frequency(sunspots, 150) == doctest::Approx(11.04).epsilon(1e-3));

  const Array warmth = table("seattle-weather.csv", {.column = "temp_max", .time = "date"});
  CHECK(1 / strongest_frequency(warmth, 100) == doctest::Approx(365.25 * 86400));
  CHECK(has_note(table("seattle-weather.csv", {}), "column 'date' (text), column 'weather'"));

  check_file_refused(*samples + "/tables/co2-weekly.csv", {"line 8", "59 gaps", "--fill"},
                     {.column = "co2"});
  CHECK(table("co2-weekly.csv", {.time = "date", .fill = Fill::linear}).rate == 1.0 / (7 * 86400));
}

TEST_CASE("the sample matrices have their known properties") {
  const auto samples = test::samples_or_skip();
  if (!samples) return;
  const wire::TempFolder scratch;
  const auto matrix = [&](const std::string& name) {
    return doubles_of(read_array(*samples + "/matrices/" + name, {}, scratch.path()));
  };
  const Doubles club = matrix("karate.mtx");
  constexpr std::size_t kMembers = 34;
  double trace_of_cube = 0;
  for (std::size_t i = 0; i < kMembers; ++i) {
    for (std::size_t j = 0; j < kMembers; ++j) {
      for (std::size_t k = 0; k < kMembers; ++k) {
        trace_of_cube += club[i * kMembers + j] * club[j * kMembers + k] * club[k * kMembers + i];
      }
    }
  }
  CHECK(trace_of_cube == 270);

  const Doubles input = matrix("fourier_in.mtx");
  const Doubles output = matrix("fourier_out1.mtx");
  const auto last_column = [](const Doubles& parts, std::size_t row) {
    return Complex(parts[row * 10 + 8], parts[row * 10 + 9]);
  };
  Complex bin;
  for (std::size_t row = 0; row < 512; ++row)
    bin += last_column(input, row) * unit_root(7 * row, 512);
  CHECK(std::abs(bin - last_column(output, 7)) < 1e-12);
}

}  // namespace
}  // namespace skep::formats
