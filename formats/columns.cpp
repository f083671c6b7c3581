#include "formats/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "formats/bytes.hpp"
#include "formats/lines.hpp"
#include "formats/sink.hpp"
#include "formats/time_axis.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

std::string available_columns(std::size_t count, const std::vector<std::string>& names) {
  constexpr std::size_t kListed = 20;
  if (names.empty()) {
    return count == 1 ? "there is one column, with no name, numbered 1"
                      : fmt::format("the columns have no names, and are numbered 1 to {}", count);
  }
  std::string list = "the columns are";
  for (std::size_t i = 0; i < std::min(count, kListed); ++i) {
    list += fmt::format("{} {} {}", i == 0 ? "" : ",", i + 1, excerpt(names[i]));
  }
  return count > kListed ? fmt::format("{} and {} more", list, count - kListed) : list;
}

/// A number in range comes before a name, so that it means the same with any header.
std::optional<std::size_t> find_column(const Source& source, std::string_view option,
                                       const std::string& wanted, std::size_t count,
                                       const std::vector<std::string>& names) {
  if (wanted.empty()) return std::nullopt;
  std::size_t number = 0;
  const char* end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, number).ptr == end && number >= 1 && number <= count) {
    return number - 1;
  }
  const std::string loose = wire::lower_case(trimmed(wanted));
  for (const bool exact : {true, false}) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (exact ? names[i] == wanted : wire::lower_case(names[i]) == loose) found.push_back(i);
    }
    if (found.size() == 1) return found.front();
    if (found.empty()) continue;
    source.refuse(fmt::format("columns {} and {} are both named {}; give {} a number", found[0] + 1,
                              found[1] + 1, excerpt(wanted), option));
  }
  source.refuse(fmt::format("{} {} matches no column; {}", option, excerpt(wanted),
                            available_columns(count, names)));
}

}  // namespace

ColumnChoice choose_columns(const Source& source, const ReadOptions& options, std::size_t count,
                            const std::vector<std::string>& names) {
  const ColumnChoice choice{find_column(source, "--column", options.column, count, names),
                            find_column(source, "--time", options.time, count, names)};
  if (choice.time && choice.time == choice.column) {
    source.refuse("--column and --time name the same column");
  }
  if (choice.time && count == 1)
    source.refuse("--time takes the only column, which leaves no data");
  return choice;
}

std::string column_label(std::size_t column, const std::vector<std::string>& names) {
  if (names.empty() || names[column].empty()) return fmt::format("column {}", column + 1);
  return "column " + excerpt(names[column]);
}

Array keep_chosen_columns(Array array, const Source& source, const ReadOptions& options,
                          const std::string& scratch_folder) {
  const auto count = static_cast<std::size_t>(
      std::min<std::uint64_t>(static_cast<std::uint64_t>(array.columns), SIZE_MAX));
  const ColumnChoice choice = choose_columns(source, options, count, {});
  if (!choice.time && (!choice.column || count == 1)) return array;

  std::optional<TimeAxis> times;
  if (choice.time) times.emplace(source, column_label(*choice.time, {}), "row");
  constexpr std::int64_t kStepBytes = 1 << 20;
  const auto size = static_cast<std::size_t>(size_of(array.element));
  Sink sink(scratch_folder);
  std::int64_t row = 1;
  std::size_t column = 0;
  for (std::int64_t done = 0; done < array.data.size; done += kStepBytes) {
    const std::string step =
        array.data.slice(done, std::min(kStepBytes, array.data.size - done)).read();
    for (std::size_t at = 0; at < step.size(); at += size) {
      if (column == choice.time) {
        times->add(real_at(&step[at], array.element), row);
      } else if (!choice.column || column == choice.column) {
        sink.append({&step[at], size});
      }
      if (++column < count) continue;
      column = 0;
      ++row;
    }
  }
  if (times) times->finish(array);

  if (array.data.in_file() && array.data.path.data != source.file.path()) {
    wire::remove_tree(array.data.path.data);
  }
  array.data = sink.finish();
  array.columns = choice.column ? 1 : array.columns - 1;
  return array;
}

}  // namespace skep::formats
