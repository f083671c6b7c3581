#include <fmt/core.h>
#include <sndfile.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <numeric>

#include "tests/formats/reading.hpp"

namespace skep::formats {
namespace {

std::string npy_file(std::string_view type, std::string_view shape, std::string_view data,
                     bool fortran = false, char version = 1) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n",
                                         type, fortran ? "True" : "False", shape);
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return fmt::format("\x93NUMPY{}{}{}{}{}", version, '\0', length, header, data);
}

/// Checks `data` in both byte orders. Each of its numbers has `size` bytes.
void check_npy_type(const std::string& type, std::size_t size, std::string data,
                    const Doubles& expected) {
  CAPTURE(type);
  const std::string shape = fmt::format("({},)", expected.size() / (type[0] == 'c' ? 2 : 1));
  CHECK(raw(values_in(npy_file("<" + type, shape, data))) == raw(expected));
  for (std::size_t at = 0; at < data.size(); at += size) std::reverse(&data[at], &data[at + size]);
  CHECK(raw(values_in(npy_file(">" + type, shape, data))) == raw(expected));
}

std::string market(std::string_view kind, std::string_view body) {
  return fmt::format("%%MatrixMarket matrix {}\n% a comment\n{}", kind, body);
}

/// 20,000 stereo frames, of which the first is (-1, 0.5).
std::string recording(int format) {
  const wire::TempFolder folder;
  std::vector<short> samples(40'000);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = static_cast<short>(i * i % 9973);
  samples[0] = -32768;
  samples[1] = 16384;
  SF_INFO info{.samplerate = 8000, .channels = 2, .format = format};
  SNDFILE* file = sf_open((folder / "sound").c_str(), SFM_WRITE, &info);
  REQUIRE(file != nullptr);
  sf_write_short(file, samples.data(), std::ssize(samples));
  sf_close(file);
  return wire::File::open(folder / "sound").read_to_end();
}

constexpr std::array kLosslessFormats{SF_FORMAT_WAV, SF_FORMAT_RF64, SF_FORMAT_W64, SF_FORMAT_AIFF,
                                      SF_FORMAT_CAF, SF_FORMAT_AU,   SF_FORMAT_FLAC};

TEST_CASE("a native .npy file of any version is used in place") {
  const std::string data = raw(Doubles{1, 2, 3, 4, 5, 6});
  for (const char version : {'\1', '\2', '\3'}) {
    for (const auto& [type, shape] :
         {std::pair{"<f4", "(4, 3)"}, {"<f8", "(2L, 3L)"}, {"<c16", "(1, 3)"}}) {
      const Reading reading;
      const Array array = reading.of(npy_file(type, shape, data, false, version));
      CHECK(array.data.path.data.ends_with("/input"));
      CHECK(array.data.read() == data);
      CHECK(array.columns == 3);
      CHECK(array.rows * array.columns * size_of(array.element) == 48);
    }
  }
  CHECK(Reading().of(npy_file("<f8", "(6,)", data)).is_vector);
  CHECK(has_note(Reading().of(npy_file("<f8", "(5,)", data)), "8 bytes after"));
}

TEST_CASE("every numeric .npy type is widened, in either byte order") {
  check_npy_type("b1", 1, {0, 1}, {0, 1});
  check_npy_type("i1", 1, raw<std::int8_t>({-128, 7}), {-128, 7});
  check_npy_type("u1", 1, raw<std::uint8_t>({255}), {255});
  check_npy_type("i2", 2, raw<std::int16_t>({-300}), {-300});
  check_npy_type("u2", 2, raw<std::uint16_t>({65534}), {65534});
  check_npy_type("i4", 4, raw<std::int32_t>({-70000}), {-70000});
  check_npy_type("u4", 4, raw<std::uint32_t>({4'000'000'000}), {4e9});
  check_npy_type("i8", 8, raw<std::int64_t>({INT64_MIN}), {-0x1p63});
  check_npy_type("u8", 8, raw<std::uint64_t>({UINT64_MAX}), {0x1p64});
  check_npy_type("f2", 2, raw<std::uint16_t>({0x3e00, 0x8000, 1, 0xfc00}),
                 {1.5, -0.0, 0x1p-24, -HUGE_VAL});
  check_npy_type("f8", 8, raw<double>({0.1}), {0.1});
  check_npy_type("c8", 4, raw<float>({1.5, -2}), {1.5, -2});
  check_npy_type("c16", 8, raw<double>({0.1, -2}), {0.1, -2});

  const Reading reading;
  const Array narrow = reading.of(npy_file(">f4", "(1,)", std::string("\x3f\xc0\0\0", 4)));
  CHECK(narrow.element == Element::float32);
  CHECK(narrow.data.read() == raw<float>({1.5}));
}

TEST_CASE("long doubles from PCs and from ARM machines are told apart") {
  const std::string x87 =
      raw<std::uint64_t>({0xc000000000000000, 0x40001234bfff, 0, 0x400012340000});
  check_npy_type("f16", 16, x87, {-1.5, 0});
  check_npy_type("c32", 16, x87, {-1.5, 0});
  check_npy_type("f12", 12, x87.substr(0, 12), {-1.5});
  check_npy_type("f16", 16, raw<std::uint64_t>({0, 0xbfff800000000000, 0, 0}), {-1.5, 0});
  check_npy_type("f16", 16, raw<std::uint64_t>({0x5555555555555555, 0x3ffd555555555555}),
                 {1.0 / 3});
}

TEST_CASE("a number that float64 cannot hold is reported") {
  const Reading reading;
  const auto loses = [&](std::string_view type, const std::string& data) {
    const Array array = reading.of(npy_file(type, "(1,)", data));
    CHECK(has_note(array, "rounded 1") == array.lost_exactness);
    return array.lost_exactness;
  };
  CHECK(loses("<i8", raw<std::int64_t>({(1LL << 53) + 1})));
  CHECK(loses("<i8", raw<std::int64_t>({INT64_MAX})));
  CHECK(loses("<f16", raw<std::uint64_t>({0x8000000000000001, 0x3fff})));
  CHECK_FALSE(loses("<i8", raw<std::int64_t>({1LL << 60})));
  CHECK_FALSE(loses("<f16", raw<std::uint64_t>({0xc000000000000000, 0x3fff})));
  CHECK(reading.of(market("array integer general", "1 1\n9007199254740993\n")).lost_exactness);
}

TEST_CASE("a Fortran-order array comes back row by row, whatever its shape") {
  using Shape = std::pair<std::size_t, std::size_t>;
  for (const auto& [rows, columns] : {Shape{2, 3}, {530, 520}, {140'000, 2}, {2, 140'000}}) {
    Doubles by_row(rows * columns);
    std::iota(by_row.begin(), by_row.end(), 0);
    Doubles by_column(by_row.size());
    for (std::size_t i = 0; i < by_row.size(); ++i) {
      by_column[i % columns * rows + i / columns] = by_row[i];
    }
    const std::string shape = fmt::format("({}, {})", rows, columns);
    CHECK(values_in(npy_file("<f8", shape, raw(by_column), true)) == by_row);
  }
}

TEST_CASE("the columns of an array are picked by number") {
  const std::string file = npy_file("<f8", "(2, 3)", raw(Doubles{0, 1, 2, 0.5, 3, 4}));
  CHECK(values_in(file, {.column = "3"}) == Doubles{2, 4});
  CHECK(values_in(file, {.time = "1"}) == Doubles{1, 2, 3, 4});
  CHECK(Reading().of(file, {.time = "1"}).rate == 2);
  check_refused(file, {"1 to 3"}, {.column = "4"});
}

TEST_CASE("a .npy file that is cut anywhere is refused") {
  const std::string file = npy_file("<f8", "(2,)", raw(Doubles{1, 2}));
  for (std::size_t size = 6; size < file.size(); ++size) {
    check_refused(file.substr(0, size), {"truncated"});
  }
}

TEST_CASE("a .npy header that Skep cannot use is refused with the reason") {
  check_refused(npy_file("<f8", "(2, 3, 4)", ""), {"(2, 3, 4)"});
  check_refused(npy_file("<f8", "()", "12345678"), {"shape ()"});
  check_refused(npy_file("<f8", "(0, 3)", ""), {"empty"});
  check_refused(npy_file("<f8", "(-1,)", ""), {"damaged"});
  check_refused(npy_file("<f8", "(4294967296, 4294967296)", ""), {"limit"});
  check_refused(npy_file("<f8", "(1000000, 1000000)", ""), {"truncated"});
  check_refused(npy_file("|O", "(1,)", "pickle"), {"'|O'", "not a number"});
  check_refused(npy_file("<f8", "(1,)", "", false, 4), {"version 4"});
  check_refused(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), {"limit"});
}

TEST_CASE("every Matrix Market field and symmetry is expanded") {
  const auto values = [](auto kind, auto body) { return values_in(market(kind, body)); };
  CHECK(values("array real general", "2 3\n1\n2\n3\n4\n5\n6D0\n") == Doubles{1, 3, 5, 2, 4, 6});
  CHECK(values("array integer symmetric", "2 2\n1\n2\n3\n") == Doubles{1, 2, 2, 3});
  CHECK(values("array real skew-symmetric", "2 2\n7\n") == Doubles{0, -7, 7, 0});
  CHECK(values("array complex hermitian", "2 2\n1 0\n2 3\n4 0") ==
        Doubles{1, 0, 2, -3, 2, 3, 4, 0});
  CHECK(values("Coordinate  REAL General", "\r\n 2 2 1\r\n\r\n1\t2 .5\r\n") ==
        Doubles{0, .5, 0, 0});
  CHECK(values("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n") == Doubles{0, 1, 1, 1});
  CHECK(values("coordinate integer symmetric", "2 2 1\n1 2 5\n") == Doubles{0, 5, 5, 0});
  CHECK(values("coordinate complex symmetric", "2 2 1\n2 1 1 2") ==
        Doubles{0, 0, 1, 2, 1, 2, 0, 0});
  CHECK(values("coordinate complex skew-symmetric", "2 2 1\n2 1 1 2\n") ==
        Doubles{0, 0, -1, -2, 1, 2, 0, 0});
  CHECK(values("coordinate real general", "1 2 0\n") == Doubles{0, 0});
}

TEST_CASE("repeated Matrix Market entries are summed, with a note") {
  const Reading reading;
  const Array array =
      reading.of(market("coordinate real general", "600 600 3\n600 600 1\n1 1 4\n600 600 2\n"));
  CHECK(doubles_of(array).front() == 4);
  CHECK(doubles_of(array).back() == 3);
  CHECK(has_note(array, "added together"));
}

TEST_CASE("a faulty Matrix Market file is refused with its line") {
  const std::string_view general = "coordinate real general";
  check_refused(market(general, "2 2 2\n1 1 1\n"), {"truncated", "1 of its 2"});
  check_refused(market(general, "2 2 1\n1 1 1\n2 2 1\n"), {"line 5", "more entries"});
  check_refused(market(general, "2 2 1\n0 1 1\n"), {"line 4", "outside"});
  check_refused(market(general, "2 2 1\n1 1\n"), {"line 4", "3 numbers"});
  check_refused(market(general, "2 2 1\n1 1 1,500\n"), {"line 4", "'1,500'"});
  check_refused(market(general, "2000000000 2000000000 0\n"), {"line 3", "limit"});
  check_refused(market("array real general", "9000 9000\n1\n"), {"line 3", "truncated"});
  check_refused(market("array real symmetric", "2 3\n"), {"square"});
  check_refused(market("array quaternion general", "1 1\n"), {"line 1", "'quaternion'"});
  check_refused(market("coordinate real skew-symmetric", "2 2 1\n1 1 1\n"), {"diagonal"});
  check_refused(market("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n"), {"line 5", "both"});
}

TEST_CASE("a recording is scaled, and has its rate and a column for each channel") {
  for (const int format : kLosslessFormats) {
    CAPTURE(format);
    const std::string file = recording(format | SF_FORMAT_PCM_16);
    const Reading reading;
    const Array array = reading.of(file);
    CHECK(array.rows == 20'000);
    CHECK(array.columns == 2);
    CHECK(array.rate == 8000);
    CHECK(doubles_of(array).front() == -1);
    CHECK(values_in(file, {.column = "2"}).front() == 0.5);
  }
  CHECK(Reading().of(recording(SF_FORMAT_OGG | SF_FORMAT_VORBIS)).rows == 20'000);
}

TEST_CASE("a truncated recording is refused") {
  for (const int format : kLosslessFormats) {
    CAPTURE(format);
    const std::string file = recording(format | SF_FORMAT_PCM_16);
    check_refused(file.substr(0, file.size() - 10), {"truncated"});
  }
  const std::string ogg = recording(SF_FORMAT_OGG | SF_FORMAT_VORBIS);
  CHECK(has_note(Reading().of(ogg.substr(0, ogg.size() - 10)), "truncated"));
  check_refused(recording(SF_FORMAT_WAV | SF_FORMAT_PCM_16).substr(0, 30), {"truncated"});
}

TEST_CASE("a WAV file that was written to a pipe is not taken for a truncated one") {
  std::string file = recording(SF_FORMAT_WAV | SF_FORMAT_PCM_16);
  for (const std::uint32_t length : {0x7ffff000U, 0xffffffffU}) {
    file.replace(file.find("data") + 4, 4, raw<std::uint32_t>({length}));
    CHECK(Reading().of(file).rows == 20'000);
  }
}

TEST_CASE("a pipe is read by its name or as stdin") {
  const wire::TempFolder scratch;
  const auto filled_pipe = [] {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    wire::File(ends[1], "pipe").write(npy_file("<f8", "(2,)", raw(Doubles{1, 2})));
    return wire::File(ends[0], "pipe");
  };
  const wire::File named = filled_pipe();
  const std::string path = fmt::format("/dev/fd/{}", named.descriptor());
  CHECK(doubles_of(read_array(path, {}, scratch.path())) == Doubles{1, 2});

  const wire::File saved(dup(STDIN_FILENO), "stdin");
  const wire::File input = filled_pipe();
  dup2(input.descriptor(), STDIN_FILENO);
  CHECK(doubles_of(read_array("-", {}, scratch.path())) == Doubles{1, 2});
  dup2(saved.descriptor(), STDIN_FILENO);
}

TEST_CASE("what is not an array is refused, with advice where there is any") {
  const wire::TempFolder folder;
  check_file_refused(folder / "absent", {"No such file"});
  check_file_refused(folder.path(), {"folder"});
  check_refused("PK\x03\x04 and so on", {".xlsx"});
  check_refused("\x1f\x8b\x08 and so on", {"gzip"});
  check_refused(std::string(100, '\1'), {"not a .npy file"});
}

}  // namespace
}  // namespace skep::formats
