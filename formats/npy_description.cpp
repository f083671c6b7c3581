#include "formats/npy_description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "formats/bytes.hpp"
#include "formats/limits.hpp"

namespace skep::formats {
namespace {

/// Reads the Python dictionary literal that describes an array.
class DictionaryParser {
 public:
  DictionaryParser(const Source& source, std::string_view text) : source_(source), rest_(text) {}

  NpyDescription parse() {
    NpyDescription description;
    bool has_order = false;
    bool has_shape = false;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        description.type = type();
      } else if (key == "fortran_order") {
        description.fortran_order = take("True");
        if (!description.fortran_order) expect("False");
        has_order = true;
      } else if (key == "shape") {
        description.shape = shape();
        has_shape = true;
      } else {
        source_.refuse(fmt::format("the .npy header has the unknown key {}", excerpt(key)));
      }
      take(",");
    }
    if (description.type.empty() || !has_order || !has_shape) {
      source_.refuse("the .npy header lacks the array's type, order or shape");
    }
    return description;
  }

 private:
  [[noreturn]] void fail() const {
    source_.refuse(fmt::format("the .npy header is damaged at {}", excerpt(rest_)));
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail();
  }

  std::string_view string() {
    const char quote = take("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) fail();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::string_view type() {
    if (take("[")) {
      source_.refuse("this array holds records, not numbers; save one of its fields by itself");
    }
    return string();
  }

  std::vector<std::int64_t> shape() {
    std::vector<std::int64_t> lengths;
    expect("(");
    while (!take(")")) {
      std::int64_t length = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error != std::errc() || length < 0) fail();
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      lengths.push_back(length);
      take("L");  // Python 2 marks its long integers.
      take(",");
    }
    return lengths;
  }

  const Source& source_;
  std::string_view rest_;
};

}  // namespace

NpyDescription read_npy_description(const Source& source) {
  constexpr std::string_view kCutShort = "the file is truncated: it ends within its .npy header";
  const std::string prefix = source.bytes(0, 12);
  if (prefix.size() < 12) source.refuse(kCutShort);
  const int version = static_cast<unsigned char>(prefix[6]);
  if (version < 1 || version > 3) {
    source.refuse(fmt::format("this is version {} of .npy; Skep reads versions 1 to 3", version));
  }
  const std::string length_field = prefix.substr(8, version == 1 ? 2 : 4);
  const std::int64_t start = 8 + std::ssize(length_field);
  const auto length = static_cast<std::int64_t>(little_endian(length_field));
  if (length > limits::kNpyHeaderBytes) {
    source.refuse(fmt::format("the .npy header claims {} bytes, and the limit is {}", length,
                              limits::kNpyHeaderBytes));
  }
  if (start + length > source.size) source.refuse(kCutShort);
  NpyDescription description = DictionaryParser(source, source.bytes(start, length)).parse();
  description.data_offset = start + length;
  return description;
}

}  // namespace skep::formats
