#include "cli/outline.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

namespace skep::cli {
namespace {

/// Many commands have these, so the manual gives each group once.
bool is_shared(const Outline::Option& option) {
  return option.group == "Job options" || option.group.starts_with("Device options");
}

std::string shared_name(const Outline::Option& option) {
  return option.group.substr(0, option.group.find(','));
}

std::string spelling(const Outline::Option& option) {
  return fmt::format("{}{}{}", fmt::join(option.names, ", "), option.value.empty() ? "" : " ",
                     option.value);
}

struct Typesetter {
  std::function<std::string(const std::string&)> heading;
  std::function<std::string(const std::string&)> paragraph;
  std::function<std::string(const std::vector<Outline::Option>&)> options;
  std::function<std::string(const std::vector<std::string>&)> examples;
};

std::string typeset(const Outline& program, const Typesetter& set) {
  std::string text;
  std::map<std::string, std::vector<Outline::Option>> groups;
  const std::function<void(const Outline&)> describe = [&](const Outline& command) {
    std::vector<Outline::Option> own;
    std::map<std::string, std::vector<Outline::Option>> shared;
    for (const Outline::Option& option : command.options)
      (is_shared(option) ? shared[shared_name(option)] : own).push_back(option);
    std::string purpose = command.purpose + ".";
    for (const auto& [group, options] : shared)
      purpose += fmt::format(" See also {}, below.", group);
    groups.merge(shared);
    text += set.heading(command.name) + set.paragraph(purpose) +
            (own.empty() ? "" : set.options(own)) + set.examples(command.examples);
    std::ranges::for_each(command.commands, describe);
  };
  std::ranges::for_each(program.commands, describe);
  for (const auto& [group, options] : groups) text += set.heading(group) + set.options(options);
  return text;
}

std::string escaped(const std::string& text, const std::map<char, std::string_view>& escapes) {
  std::string safe;
  for (const char c : text)
    safe += escapes.contains(c) ? std::string(escapes.at(c)) : std::string(1, c);
  return safe;
}

std::string roff(const std::string& text) {
  return "\\&" +
         escaped(text,
                 {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}, {'^', "\\(ha"}});
}

constexpr std::string_view kConventions =
    "Results go to stdout, and all else to stderr. Durations read 500ms, 30s, 10m or 2h, and sizes "
    "64M or 2G. "
    "A device's state is in $SKEP_HOME, by default ~/.local/state/skep.";
constexpr std::string_view kExitCodes =
    "0 is success. 1: the job failed, was cancelled or ran out of time, or no tuple matched. 2: "
    "bad usage or "
    "input. 3: the grid cannot be reached, or refuses this device. 4: the command of `tuple claim` "
    "failed. 130: interrupted.";

}  // namespace

std::string man_page(const Outline& program) {
  const Typesetter set{
      .heading = [](const std::string& text) { return fmt::format(".SS {}\n", text); },
      .paragraph = [](const std::string& text) { return roff(text) + "\n"; },
      .options =
          [](const std::vector<Outline::Option>& options) {
            std::string text;
            for (const auto& one : options)
              text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(spelling(one)), roff(one.help));
            return text;
          },
      .examples =
          [](const std::vector<std::string>& lines) {
            std::string text = ".PP\n.EX\n";
            for (const std::string& line : lines) text += roff(line) + "\n";
            return text + ".EE\n";
          }};
  return fmt::format(
      ".\\\" Made by `skep --manual man`.\n.TH SKEP 1\n.SH NAME\nskep \\- turn your devices into "
      "one computer\n"
      ".SH SYNOPSIS\n.B skep\n.I command\n.RI [ option ...]\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n{}"
      ".SH EXIT STATUS\n{}\n.SH SEE ALSO\nThe guide, in share/doc/skep.\n",
      roff(std::string(kConventions)), typeset(program, set), roff(std::string(kExitCodes)));
}

std::string markdown_reference(const Outline& program) {
  const Typesetter set{
      .heading = [](const std::string& text) { return fmt::format("\n## {}\n", text); },
      .paragraph = [](const std::string& text) { return fmt::format("\n{}\n", text); },
      .options =
          [](const std::vector<Outline::Option>& options) {
            std::string text = "\n";
            for (const auto& one : options)
              text += fmt::format("- `{}`: {}\n", spelling(one), escaped(one.help, {{'*', "\\*"}}));
            return text;
          },
      .examples =
          [](const std::vector<std::string>& lines) {
            return fmt::format("\n```sh\n{}\n```\n", fmt::join(lines, "\n"));
          }};
  return fmt::format(
      "<!-- Made by `skep --manual markdown`. -->\n# Commands\n\n{}\n\nExit codes: {}\n{}",
      kConventions, kExitCodes, typeset(program, set));
}

std::string completions(const Outline& program, const std::vector<std::string>& words) {
  if (words.empty() || std::count(words.begin(), words.end() - 1, "--") > 0) return {};
  const auto word_of = [](const Outline& command) {
    return command.name.substr(command.name.rfind(' ') + 1);
  };
  const Outline* command = &program;
  for (auto word = words.begin(); word + 1 != words.end(); ++word) {
    const auto next = std::ranges::find(command->commands, *word, word_of);
    if (next != command->commands.end()) command = &*next;
  }
  std::string lines;
  const auto offer = [&](const std::string& word, const std::string& description) {
    if (word.starts_with(words.back())) lines += fmt::format("{}\t{}\n", word, description);
  };
  for (const Outline& next : command->commands) offer(word_of(next), next.purpose);
  if (!words.back().starts_with('-')) return lines;
  for (const Outline::Option& option : command->options) offer(option.names.back(), option.help);
  offer("--help", "Say what it takes");
  return lines;
}

}  // namespace skep::cli
