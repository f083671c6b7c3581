#pragma once

// The commands as they are declared, for the manual and for shell completion.

#include <string>
#include <vector>

namespace skep::cli {

struct Outline {
  struct Option {
    /// Such as `-o` and `--output`. An argument has its one name, without a dash.
    std::vector<std::string> names;
    /// Empty for a switch or an argument.
    std::string value;
    std::string help;
    std::string group;
  };

  /// Such as `skep tuple in`.
  std::string name;
  std::string purpose;
  std::vector<std::string> examples;
  std::vector<Option> options;
  std::vector<Outline> commands;
};

std::string man_page(const Outline& program);
std::string markdown_reference(const Outline& program);

/// What the last of `words`, which follow `skep`, may become: a line for each, with a tab before
/// its description. With none, the shell offers files.
std::string completions(const Outline& program, const std::vector<std::string>& words);

}  // namespace skep::cli
