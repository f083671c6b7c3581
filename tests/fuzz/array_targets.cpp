// The readers of arrays, tables and audio containers.

#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>

#include <array>
#include <map>
#include "formats/audio_container.hpp"
#include "formats/delay_table.hpp"
#include "formats/read.hpp"
#include "formats/write.hpp"
#include "tests/fuzz/targets.hpp"
#include "wire/expected.hpp"

namespace skep::fuzz {
namespace {

using namespace std::string_literals;

/// A few bytes of header may rightly ask for gigabytes, which would only make fuzzing slow.
constexpr rlim_t kLargestFile = 4 << 20;

/// The input as a file in memory, with a scratch folder.
class Staged {
 public:
  explicit Staged(std::string_view content) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{kLargestFile, before_.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    wire::File::create(path).write(content);
  }
  ~Staged() { setrlimit(RLIMIT_FSIZE, &before_); }

  const wire::TempFolder folder{"/dev/shm"};
  const std::string path = folder / "input";

 private:
  rlimit before_{};
};

template <class T>
bool was_accepted(wire::Expected<T>& outcome) {
  if (outcome) return true;
  const std::string_view why = outcome.error().what();
  if (!outcome.failed_with(wire::Code::bad_input) && !outcome.failed_with(wire::Code::full) &&
      !why.ends_with("File too large"))
    throw std::logic_error(fmt::format("it is refused, but not as bad input: {}", why));
  return false;
}

formats::ReadOptions options_from(unsigned char choice) {
  formats::ReadOptions options{.use = (choice & 1) != 0 ? formats::Use::matrix
                                                        : formats::Use::signals};
  if ((choice & 2) != 0) options.fill = static_cast<formats::Fill>(choice >> 2 & 3);
  switch (choice >> 4) {
    case 1:
      options.column = "2";
      break;
    case 2:
      options.time = "1";
      break;
    case 3:
      options.decimal = formats::Decimal::comma;
      break;
    case 4:
      options.delimiter = "space";
      break;
    case 5:
      options.header = true;
      break;
    case 6:
      options.header = false;
      break;
    case 7:
      options.skip_rows = 1;
      break;
    default:
      break;
  }
  return options;
}

std::string written(formats::Format format, const formats::Layout& layout,
                    const wire::Content& data) {
  const wire::TempFolder folder("/dev/shm");
  const auto file = wire::File::create(folder / "output");
  formats::ArrayWriter writer(file, format, layout);
  writer.append(data);
  writer.finish();
  return wire::File::open(file.path()).read_to_end();
}

/// Small arrays of each element type, as Skep writes them.
Seeds written_seeds(formats::Format format) {
  const std::array<double, 12> numbers{1, -2.5, 0, 1e300, -0.0, 5e-324, 7, 8, 9, 10, 11, 12};
  const std::string bytes(wire::bytes_of(std::span(numbers)));
  Seeds seeds;
  for (const formats::Element element : {formats::Element::float64, formats::Element::complex128})
    seeds.push_back('\0' +
                    written(format, {element, 3, 32 / size_of(element)}, wire::Content::of(bytes)));
  return seeds;
}

std::string npy_seed(std::string_view type, bool fortran, std::string_view shape,
                     std::size_t bytes) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n",
                                         type, fortran ? "True" : "False", shape);
  return "\0\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
         std::string(bytes, '\1');
}

}  // namespace

bool run_array(std::string_view input) {
  if (input.empty()) return false;
  const Staged file(input.substr(1));
  auto array = wire::attempt([&] {
    return formats::read_array(file.path, options_from(static_cast<unsigned char>(input[0])),
                               file.folder.path());
  });
  if (!was_accepted(array)) return false;
  expect(array->rows > 0 && array->columns > 0 &&
             array->data.size == array->rows * array->columns * size_of(array->element),
         "an array has the data that its shape says");
  if (array->data.size > wire::kInlineBytes) return true;
  const Staged copy(
      written(formats::Format::npy, {array->element, array->rows, array->columns}, array->data));
  expect(formats::read_array(copy.path, {}, copy.folder.path()).data.read() == array->data.read(),
         "an array reads back bit for bit");
  return true;
}

bool run_text(std::string_view input) {
  const bool as_array = run_array(input);
  const Staged file(input.substr(std::min<std::size_t>(1, input.size())));
  auto delays =
      wire::attempt([&] { return formats::read_delay_table(file.path, file.folder.path()); });
  if (!was_accepted(delays)) return as_array;
  for (const auto& row : delays->delays)
    expect(row.size() == delays->names.size(), "a table of delays is square");
  return true;
}

/// The sound itself is libsndfile's to read.
bool run_audio_container(std::string_view input) {
  const Staged file(input);
  auto checked = wire::attempt([&] {
    formats::check_audio_container(formats::open_source(file.path, file.folder.path()));
    return wire::Ok{};
  });
  return was_accepted(checked);
}

Seeds npy_seeds() {
  Seeds seeds = written_seeds(formats::Format::npy);
  for (const auto& [type, size] : std::map<std::string, std::size_t>{
           {"|b1", 1}, {">i2", 2}, {"<u8", 8}, {"<f2", 2}, {">f4", 4}, {"<c8", 8}}) {
    seeds.push_back(npy_seed(type, size == 2, "(2, 3)", 6 * size));
    seeds.push_back(npy_seed(type, false, "(4,)", 4 * size));
  }
  return seeds;
}

Seeds matrix_market_seeds() {
  Seeds seeds = written_seeds(formats::Format::mtx);
  for (const std::string_view body : {"coordinate real general\n% note\n3 2 2\n1 1 1.5\n3 2 -2e3\n",
                                      "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
                                      "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 3 4\n",
                                      "coordinate integer skew-symmetric\n2 2 1\n2 1 7\n",
                                      "array real symmetric\n2 2\n1\n2\n3\n"}) {
    seeds.push_back("\0%%MatrixMarket matrix "s + std::string(body));
  }
  return seeds;
}

Seeds text_seeds() {
  Seeds seeds = written_seeds(formats::Format::csv);
  seeds.insert(
      seeds.end(),
      {"\0a;b\r\n1,5;2\r\n3;4,25\r\n"s, "\0# note\n1 2\t3\n4 5\t6\n"s,
       "\x0e\"x, y\",z\n1,2\n,3\n5,NA\n7,8\n",
       "\x20when,t\n2024-01-01T00:00:00Z,1\n2024-01-01T01:00:00Z,2\n2024-01-01T02:00:00Z,3\n",
       "\x20month,n\n1999-11,1\n1999-12,2\n2000-01,3\n", "\1,a,b\na,0,5\nb,5,0\n",
       "\0\xff\xfe\x31\0,\0\x32\0\n\0"s, "\0\xef\xbb\xbf(1+2j),3\n4,-5j\n"s});
  return seeds;
}

Seeds audio_seeds() {
  const std::string sound(8, '\1');
  return {
      "RIFF\x2c\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x80\x3e\0\0\2\0\x10\0data\x08\0\0\0"s +
          sound,
      "RF64\xff\xff\xff\xffWAVEds64\x1c\0\0\0\x38\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0\0\0\0\0data\xff\xff\xff\xff"s +
          sound,
      "FORM\0\0\0\x1c"
      "AIFFSSND\0\0\0\x10"s +
          sound + sound,
      "caff\0\1\0\0data\0\0\0\0\0\0\0\x08"s + sound,
      ".snd\0\0\0\x18\0\0\0\x08\0\0\0\3\0\0\x1f\x40\0\0\0\1"s + sound,
      "riff\x2e\x91\xcf\x11\xa5\xd6\x28\xdb\x04\xc1\0\0\x48\0\0\0\0\0\0\0wave"s +
          std::string(12, '\0') + "data" + std::string(12, '\0') + "\x20\0\0\0\0\0\0\0"s + sound};
}

}  // namespace skep::fuzz
