#include "formats/write.hpp"

#include <unistd.h>

#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "formats/plot.hpp"
#include "tests/formats/reading.hpp"

namespace skep::formats {
namespace {

/// Hands the rows over in two runs, one from memory and one from a file.
std::string written(Format format, const Layout& layout, const std::string& data) {
  const wire::TempFolder folder;
  wire::File::create(folder / "rows").write(data);
  const std::int64_t cut = layout.rows / 3 * layout.columns * size_of(layout.element);
  const wire::File file = wire::File::create(folder / "output");
  ArrayWriter writer(file, format, layout);
  writer.append(std::string_view(data).substr(0, static_cast<std::size_t>(cut)));
  writer.append(wire::Content::of_file(folder / "rows", cut, std::ssize(data) - cut));
  writer.finish();
  return wire::File::open(folder / "output").read_to_end();
}

/// The awkward values, then arbitrary bits.
template <class T, class Bits>
std::vector<T> awkward_numbers() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> numbers{1,
                         234,
                         -T{0},
                         -T{0},
                         Limits::quiet_NaN(),
                         -Limits::quiet_NaN(),
                         Limits::infinity(),
                         -Limits::infinity(),
                         Limits::max(),
                         -Limits::min(),
                         Limits::denorm_min(),
                         T(0.1)};
  for (std::uint64_t bits = 1; numbers.size() < 600;) {
    bits = bits * 6364136223846793005U + 1442695040888963407U;
    const T number = std::bit_cast<T>(static_cast<Bits>(bits >> (64 - 8 * sizeof(T))));
    if (!std::isnan(number)) numbers.push_back(number);
  }
  return numbers;
}

bool contains(const std::string& text, std::string_view part) {
  return text.find(part) != text.npos;
}

PlotSeries flat_series(std::string name, PlotPoint peak, double floor) {
  PlotSeries series{.name = std::move(name), .peaks = {peak}};
  for (double frequency = 10; series.points.size() < 500; frequency += 10) {
    series.points.push_back(frequency == peak.frequency ? peak : PlotPoint{frequency, floor});
  }
  return series;
}

TEST_CASE("the extension picks the output format, in any case") {
  CHECK(output_format("a.csv/b.NPY") == Format::npy);
  CHECK(output_format("b.Csv") == Format::csv);
  CHECK(output_format("b.mtx") == Format::mtx);
  CHECK_THROWS_AS(output_format("b.txt"), wire::BadInput);
  CHECK_THROWS_AS(output_format("npy"), wire::BadInput);
}

TEST_CASE("a .npy header is the one that NumPy writes") {
  std::string expected("\x93NUMPY\1\0\x76\0", 10);
  expected += "{'descr': '<c16', 'fortran_order': False, 'shape': (5,), }";
  expected.resize(127, ' ');
  CHECK(npy_header({Element::complex128, 5, 1, true}) == expected + "\n");
  CHECK(contains(npy_header({Element::float32, 5, 1}),
                 "'<f4', 'fortran_order': False, 'shape': (5, 1)"));
}

TEST_CASE("every format reads back bit for bit") {
  const std::string doubles = raw(awkward_numbers<double, std::uint64_t>());
  const std::vector<float> floats = awkward_numbers<float, std::uint32_t>();
  const Reading reading;
  for (const Format format : {Format::npy, Format::csv, Format::mtx}) {
    for (const Layout layout : {Layout{Element::float64, 300, 2},
                                {Element::float64, 1, 600},
                                {Element::float64, 600, 1, true},
                                {Element::complex128, 100, 3}}) {
      const Array array = reading.of(written(format, layout, doubles), {.use = Use::matrix});
      CHECK(array.element == layout.element);
      CHECK(array.rows == layout.rows);
      CHECK(array.notes.empty());
      CHECK(array.data.read() == doubles);
    }
    const Array array = reading.of(written(format, {Element::float32, 200, 3}, raw(floats)));
    CHECK(array.data.read() ==
          (format == Format::npy ? raw(floats) : raw(Doubles(floats.begin(), floats.end()))));
  }
}

TEST_CASE("a Matrix Market file larger than the writer's buffer has every entry in its place") {
  Doubles numbers(2'200'002);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::string text = written(Format::mtx, {Element::complex128, 366'667, 3}, raw(numbers));
  CHECK(values_in(text) == numbers);
}

TEST_CASE("CSV and .npy can be written to a pipe") {
  const Layout layout{Element::complex128, 1, 2};
  const std::string data = raw(Doubles{1, -0.0, 0.25, 1e100});
  for (const Format format : {Format::csv, Format::npy}) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    {
      const wire::File input(ends[1], "pipe");
      ArrayWriter writer(input, format, layout);
      writer.append(wire::Content::of(data));
      writer.finish();
    }
    CHECK(wire::File(ends[0], "pipe").read_to_end() ==
          (format == Format::csv ? "1.0-0.0j,0.25+1e+100j\n" : npy_header(layout) + data));
  }
}

TEST_CASE("a writer refuses too few rows and too many") {
  const wire::TempFolder folder;
  const wire::File file = wire::File::create(folder / "output");
  ArrayWriter writer(file, Format::npy, {Element::float64, 2, 1});
  writer.append(raw(Doubles{1}));
  CHECK_THROWS_AS(writer.finish(), wire::Error);
  CHECK_THROWS_AS(writer.append(raw(Doubles{2, 3})), wire::Error);
}

TEST_CASE("a plot names its axes, series and peaks") {
  const std::string svg = spectrum_svg(
      {.title = "Two tones",
       .frequency_unit = "Hz",
       .series = {flat_series("left", {1230, 1}, 0.1), flat_series("right", {4000, 1}, 0.1)}});
  for (const std::string_view text : {">Two tones<", ">Frequency (Hz)<", ">Amplitude<", ">left<",
                                      ">right<", ">1230 Hz<", ">4000 Hz<"}) {
    CHECK(contains(svg, text));
  }
}

TEST_CASE("a plot takes log scales where linear ones would hide the spectrum") {
  const std::string svg = spectrum_svg({.series = {flat_series("", {50, 1}, 1e-5)}});
  CHECK(contains(svg, "Frequency, log scale"));
  CHECK(contains(svg, "Amplitude, log scale"));
}

TEST_CASE("text in a plot cannot become markup or break the XML") {
  const std::string hostile = "<b>&\x01\xff\xef\xbf\xbf";
  const std::string svg = spectrum_svg({hostile, hostile, hostile, {{hostile}, {hostile}}});
  CHECK(contains(svg, "&#60;b&#62;&#38;"));
  for (const std::string_view text : {"<b>", "\x01", "\xef\xbf\xbf"})
    CHECK_FALSE(contains(svg, text));
  CHECK(wire::is_utf8(svg));
}

TEST_CASE("a plot of degenerate data has only finite coordinates") {
  using Points = std::vector<PlotPoint>;
  for (const Points& points :
       {Points{}, Points{{0, 0}}, Points{{1, NAN}, {2, HUGE_VAL}}, Points{{-5, 1}},
        Points{{-DBL_MAX, DBL_MAX}, {DBL_MAX, 1}}, Points{{1e-320, 1e-320}, {1e-310, 0}}}) {
    const std::string svg = spectrum_svg({.series = {{"", points, points}}});
    CHECK(svg.ends_with("</svg>\n"));
    CHECK_FALSE(contains(svg, "nan"));
    CHECK_FALSE(contains(svg, "inf"));
  }
}

}  // namespace
}  // namespace skep::formats
