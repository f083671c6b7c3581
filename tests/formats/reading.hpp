#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "formats/read.hpp"
#include "wire/file.hpp"

namespace skep::formats {

using Doubles = std::vector<double>;

/// Reads files that are given as their bytes. What it returns lasts as long as it does.
class Reading {
 public:
  Array of(std::string_view bytes, const ReadOptions& options = {}) const {
    const std::string path = folder / "input";
    wire::File::create(path).write(bytes);
    return read_array(path, options, folder.path());
  }

  wire::TempFolder folder;
};

/// The doubles in a float64 or complex128 array.
inline Doubles doubles_of(const Array& array) {
  const wire::Mapped mapped(array.data);
  const std::span<const double> numbers = wire::view_as<double>(mapped.bytes());
  return {numbers.begin(), numbers.end()};
}

inline Doubles values_in(std::string_view bytes, const ReadOptions& options = {}) {
  const Reading reading;
  return doubles_of(reading.of(bytes, options));
}

template <class T>
std::string raw(const std::vector<T>& numbers) {
  return std::string(wire::bytes_of(std::span(numbers)));
}

inline bool has_note(const Array& array, std::string_view part) {
  return std::any_of(array.notes.begin(), array.notes.end(),
                     [&](const std::string& note) { return note.find(part) != note.npos; });
}

using Phrases = std::initializer_list<std::string_view>;

/// Checks that reading `path` is refused with a message that names it and has all `phrases`.
inline void check_file_refused(const std::string& path, Phrases phrases,
                               const ReadOptions& options = {}) {
  std::string message = "nothing was refused";
  try {
    const wire::TempFolder scratch;
    read_array(path, options, scratch.path());
  } catch (const wire::BadInput& error) {
    message = error.what();
  }
  CAPTURE(message);
  CHECK(message.find(path) != message.npos);
  for (const std::string_view phrase : phrases) {
    INFO("expected: ", std::string(phrase));
    CHECK(message.find(phrase) != message.npos);
  }
}

inline void check_refused(std::string_view bytes, Phrases phrases,
                          const ReadOptions& options = {}) {
  const wire::TempFolder folder;
  wire::File::create(folder / "input").write(bytes);
  check_file_refused(folder / "input", phrases, options);
}

}  // namespace skep::formats
