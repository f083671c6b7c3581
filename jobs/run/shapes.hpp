#pragma once

// What the two ends of the "run" kind tell each other. Names and arguments are `Bytes`, because a
// file's name need not be UTF-8.

#include "client/work.hpp"

namespace skep::jobs::run {

enum class ItemKind { none, files, lines, range, parameters };

constexpr auto names(ItemKind /*tag*/) {
  return std::to_array<std::string_view>({"none", "files", "lines", "range", "parameters"});
}

struct Parameter {
  std::string name;
  std::vector<wire::Bytes> values;
  SKEP_FIELDS(name, values)
};

/// What one task may give back, unless the user says otherwise: stdout, stderr and files together.
inline constexpr std::int64_t kUsualTaskOutput = std::int64_t{16} << 30;

/// The order's arguments. Files and lines are listed in its first two inputs: where each record
/// starts, as 8 bytes with the least first, and then the records. A job with no items may have its
/// standard input there instead. The remaining inputs are the bundle of what was sent, if anything
/// was.
struct Args {
  std::vector<wire::Bytes> command;
  bool shell = false;
  std::vector<wire::Bytes> collect;
  std::optional<wire::Duration> task_timeout;
  bool header_once = false;
  std::optional<std::int64_t> task_output;

  ItemKind items = ItemKind::none;
  std::int64_t count = 1;
  /// Of a range: its first number, and the width to which zeros pad each.
  std::int64_t first = 0;
  std::int64_t width = 0;
  std::vector<Parameter> parameters;
  bool has_stdin = false;
  SKEP_FIELDS(command, shell, collect, task_timeout, header_once, task_output, items, count, first,
              width, parameters, has_stdin)

  [[nodiscard]] std::size_t list_inputs() const {
    return items == ItemKind::files || items == ItemKind::lines ? 2 : 0;
  }
};

/// The record of an item that is a file.
struct ItemFile {
  wire::Bytes name;
  wire::Piece data;
  bool executable = false;
  bool owner_only = false;
  SKEP_FIELDS(name, data, executable, owner_only)
};

/// A task's arguments. Its inputs are the item's file or its standard input, if it has either, then
/// the sent bundle.
struct CommandTask {
  /// Names the item for people.
  std::string label;
  /// The item, as the command sees it.
  wire::Bytes item;
  std::vector<wire::Bytes> arguments;
  std::vector<wire::Bytes> environment;
  /// The item chooses the program, so a missing one is the item's fault and not the device's.
  bool program_from_item = false;
  std::optional<wire::Bytes> file;
  bool file_executable = false;
  bool file_owner_only = false;
  bool has_stdin = false;
  /// The same for all tasks that were sent the same files.
  wire::Bytes sent_id;
  std::vector<wire::Bytes> collect;
  std::optional<wire::Duration> timeout;
  std::optional<std::int64_t> most_output;
  SKEP_TERSE
  SKEP_FIELDS(label, item, arguments, environment, program_from_item, file, file_executable,
              file_owner_only, has_stdin, sent_id, collect, timeout, most_output)
};

/// A result's value. Its outputs are stdout and stderr, then the bundle of the files that the task
/// made, if it made any. A part of the answer is a list of such results.
struct Ran {
  std::string label;
  /// Absent if it was stopped, for its time or its output.
  std::optional<std::int64_t> exit_code;
  std::vector<std::string> notes;
  SKEP_TERSE
  SKEP_FIELDS(label, exit_code, notes)
};

inline constexpr std::size_t kStdout = 0;
inline constexpr std::size_t kStderr = 1;
inline constexpr std::size_t kFirstFileOutput = 2;

/// The last of what a running command has written to one stream.
struct Tail {
  /// How much it has written in all.
  std::int64_t end = 0;
  wire::Bytes text;
  SKEP_FIELDS(end, text)
};

/// A running command's news.
struct Live {
  std::string label;
  /// Of stdout and of stderr.
  std::vector<Tail> streams;
  SKEP_FIELDS(label, streams)
};

/// The last few lines of a command's stderr, as a failure's summary shows them.
std::string last_lines(std::string_view text);

}  // namespace skep::jobs::run
