#include "worker/commands/missing_program.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "jobs/kind.hpp"
#include "wire/expected.hpp"
#include "wire/file.hpp"

namespace skep::worker {
namespace {

bool has_path(const std::string& program) { return program.find('/') != std::string::npos; }

/// A program in the task's folder, or one that the item names, would be missing on every device.
bool is_the_devices_lack(const std::string& program, const jobs::run::CommandTask& task) {
  const bool relative = !program.starts_with('/') && has_path(program);
  return !program.empty() && !relative && !task.program_from_item &&
         !task.item.data.starts_with(program);
}

std::string windows_endings(std::string_view script) {
  return fmt::format(
      "{} has Windows line endings (CRLF); save it with LF, or convert it with dos2unix", script);
}

}  // namespace

std::string missing_program(std::string_view stderr_tail) {
  std::string_view line = stderr_tail.substr(0, stderr_tail.find_last_not_of('\n') + 1);
  line.remove_prefix(line.rfind('\n') + 1);
  for (const std::string_view ending :
       {": command not found", ": not found", ": No such file or directory",
        ": cannot execute: required file not found"}) {
    if (!line.ends_with(ending)) continue;
    line.remove_suffix(ending.size());
    const std::size_t colon = line.rfind(": ");
    if (colon == std::string_view::npos) return {};
    std::string name(line.substr(colon + 2));
    for (const std::string_view quote : {"'", "\xe2\x80\x98", "\xe2\x80\x99"}) {
      while (name.find(quote) != std::string::npos) name.erase(name.find(quote), quote.size());
    }
    return name;
  }
  return {};
}

std::string first_line_of(const std::string& program, const std::string& folder) {
  constexpr std::int64_t kLongestLine = 256;
  const std::filesystem::path path = std::filesystem::path(folder) / program;
  auto start = wire::attempt([&] {
    if (!has_path(program) || !is_regular_file(path)) return std::string();
    return wire::Content::of_file(path, 0, std::min(wire::File::open(path).size(), kLongestLine))
        .read();
  });
  return start ? start->substr(0, start->find('\n')) : "";
}

std::string explain_missing(const std::string& program, const jobs::run::CommandTask& task,
                            const std::string& folder) {
  const std::string shown = wire::printable(program);
  // Shells and env write the stray character as it is, or as an escape.
  if (program.ends_with('\r') || program.ends_with("\\r")) return windows_endings("a script");
  const std::string first_line = first_line_of(program, folder);
  if (first_line.ends_with('\r')) return windows_endings(shown);
  if (first_line.starts_with("#!")) {
    throw jobs::Unable(fmt::format("the interpreter that {} names ({}) is not installed", shown,
                                   wire::printable(first_line)));
  }
  if (!first_line.empty())
    throw jobs::Unable(fmt::format("the loader that {} needs is not installed", shown));
  if (!first_line_of("./" + program, folder).empty())
    return fmt::format("{0} is in the task's folder, which is not on the PATH; write ./{0}", shown);
  if (is_the_devices_lack(program, task)) throw jobs::Unable(shown + " is not installed");
  return has_path(program) ? fmt::format("there is no {}; send it with --send", shown) : "";
}

}  // namespace skep::worker
