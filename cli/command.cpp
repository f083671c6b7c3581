#include "cli/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "cli/console.hpp"
#include "cli/outline.hpp"
#include "space/store.hpp"
#include "wire/messages.hpp"

namespace skep::cli {
namespace {

// CLI11 gives a meaning of its own to words such as `[1,2]`, `{}` and `++`. A mark in front hides
// such a word from it, and is taken off again on the way out.
constexpr char kHidden = '\1';
constexpr char kAfterDashes = '\2';

std::string reveal(const std::string& word) {
  return word.starts_with(kHidden) || word.starts_with(kAfterDashes) ? word.substr(1) : word;
}

Command::Words hide(const Command::Words& words) {
  Command::Words hidden;
  bool after_dashes = false;
  for (const std::string& word : words) {
    if (after_dashes) {
      hidden.push_back(kAfterDashes + word);
    } else if (word == "--") {
      after_dashes = true;
    } else {
      const bool special =
          word.empty() || std::string_view("[{+%\1\2").find(word[0]) != std::string::npos;
      hidden.push_back(special ? kHidden + word : word);
    }
  }
  return hidden;
}

/// Null if there is none.
const CLI::App* command_named(const CLI::App& program, const std::string& name) {
  const auto found =
      program.get_subcommands([&](const CLI::App* app) { return app->check_name(name); });
  return found.empty() ? nullptr : found.front();
}

/// Rewrites `--each a b` as `--each a --each b`, with the values hidden from CLI11.
Command::Words spread_lists(const CLI::App& program, const Command::Words& words) {
  const CLI::App* command = words.empty() ? nullptr : command_named(program, words[0]);
  if (command == nullptr) return words;
  const auto option_named = [&](const std::string& word) {
    return word.starts_with('-') ? command->get_option_no_throw(word) : nullptr;
  };
  Command::Words spread;
  std::string list;
  for (const std::string& word : words) {
    const CLI::Option* option = option_named(word);
    const bool is_file = word.starts_with('-') && access(word.c_str(), F_OK) == 0;
    if (!list.empty() && option != nullptr && is_file) {
      throw wire::BadInput(
          fmt::format("{0} is both an option and a file here; write ./{0} for the file, or put "
                      "the option before {1}",
                      word, list));
    }
    if (word.starts_with(kAfterDashes) ||
        (word.starts_with('-') && (option != nullptr || !is_file))) {
      list = option != nullptr && option->get_type_name().ends_with("...") ? word : "";
      spread.push_back(word);
    } else {
      if (!list.empty() && spread.back() != list) spread.push_back(list);
      spread.push_back(word.starts_with('-') ? kHidden + word : word);
    }
  }
  return spread;
}

CLI::Option* add_values(CLI::App& app, const std::string& name, const std::string& help,
                        const Command::Setter& set) {
  const auto take = [name, set](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) set(value);
    } catch (const wire::BadInput& cause) {
      throw wire::BadInput(fmt::format("{}: {}", name.substr(name.rfind(',') + 1), cause.what()));
    }
    return true;
  };
  return app.add_option(name, CLI::callback_t(take), help);
}

/// Lists each option as `--name VALUE  help`, without CLI11's notes on types and counts.
class PlainHelp final : public CLI::Formatter {
 public:
  PlainHelp() {
    column_width(28);
    label("SUBCOMMAND", "COMMAND");
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_name().empty()
               ? ""
               : " " + option->get_type_name();
  }
};

/// The innermost command that the arguments named, and its full name.
std::pair<const CLI::App*, std::string> chosen_command(const CLI::App& program) {
  std::pair<const CLI::App*, std::string> chosen{&program, "skep"};
  while (!chosen.first->get_subcommands().empty()) {
    chosen.first = chosen.first->get_subcommands().front();
    chosen.second += " " + chosen.first->get_name();
  }
  return chosen;
}

Outline outline_of(const CLI::App& app, const std::string& name) {
  Outline outline{name, app.get_description()};
  for (const std::string& line : wire::split(app.get_footer(), '\n')) {
    if (line.starts_with("  ")) outline.examples.push_back(line.substr(2));
  }
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    outline.options.push_back({wire::split(option->get_name(true, true), ','),
                               option->get_positional() ? "" : option->get_type_name(),
                               option->get_description(), option->get_group()});
  }
  for (const CLI::App* command : app.get_subcommands([](const CLI::App* /*any*/) { return true; }))
    outline.commands.push_back(outline_of(*command, name + " " + command->get_name()));
  return outline;
}

/// `--manual man|markdown` and `--complete WORD...` are for packaging/, and are in no help.
std::optional<std::string> self_description(const CLI::App& program, const Command::Words& words) {
  if (!words.empty() && words[0] == "--complete")
    return completions(outline_of(program, "skep"), {words.begin() + 1, words.end()});
  if (words.size() != 2 || words[0] != "--manual") return std::nullopt;
  return (words[1] == "man" ? man_page : markdown_reference)(outline_of(program, "skep"));
}

Command::Words& typed_words() {
  static Command::Words words;
  return words;
}

std::function<Exit()>& chosen_action() {
  static std::function<Exit()> action;
  return action;
}

}  // namespace

Command Command::add(const std::string& name, const std::string& purpose,
                     const std::string& examples) const {
  CLI::App* command = app_->add_subcommand(name, purpose);
  app_->require_subcommand(0, 1);
  command->require_subcommand(0, 1)->group(group_ == "Options" ? "Commands" : group_);
  std::string footer = "Examples:";
  for (const std::string& line : wire::split(examples, '\n')) footer += "\n  " + line;
  command->footer(footer);
  return Command(*command);
}

bool Command::has(const std::string& name) const { return command_named(*app_, name) != nullptr; }

Command Command::group(const std::string& heading) const {
  Command grouped = *this;
  grouped.group_ = heading;
  return grouped;
}

void Command::flag(const std::string& name, const std::string& help,
                   std::function<void()> set) const {
  app_->add_flag_callback(name, std::move(set), help)->group(group_);
}

void Command::flag(const std::string& name, const std::string& help, bool& value) const {
  flag(name, help, [&value] { value = true; });
}

void Command::option(const std::string& name, const std::string& value, const std::string& help,
                     Setter set) const {
  add_values(*app_, name, help,
             [set = std::move(set)](const std::string& word) { set(reveal(word)); })
      ->type_name(value)
      ->group(group_);
}

void Command::option(const std::string& name, const std::string& value, const std::string& help,
                     std::string& text) const {
  option(name, value, help, [&text](const std::string& given) {
    if (given.empty()) throw wire::BadInput("it cannot be empty");
    text = given;
  });
}

void Command::repeated(const std::string& name, const std::string& value, const std::string& help,
                       Setter add) const {
  add_values(*app_, name, help,
             [add = std::move(add)](const std::string& word) { add(reveal(word)); })
      ->type_name(value)
      ->group(group_)
      ->take_all();
}

void Command::list(const std::string& name, const std::string& value, const std::string& help,
                   Setter add) const {
  repeated(name, value + "...", help, std::move(add));
}

void Command::argument(const std::string& name, const std::string& help, std::string& text) const {
  optional_argument(name, help, text);
  app_->get_option(name)->required();
}

void Command::optional_argument(const std::string& name, const std::string& help,
                                std::string& text) const {
  add_values(*app_, name, help, [&text](const std::string& word) { text = reveal(word); });
}

void Command::arguments(const std::string& name, const std::string& help, Words& words,
                        Words* after_dashes) const {
  const auto add = [&words, after_dashes](const std::string& word) {
    const bool apart = after_dashes != nullptr && word.starts_with(kAfterDashes);
    (apart ? *after_dashes : words).push_back(reveal(word));
  };
  add_values(*app_, name, help, add)->expected(0, -1)->allow_extra_args()->take_all();
}

void Command::runs(std::function<Exit()> action) const {
  app_->callback([action = std::move(action)] { chosen_action() = action; });
}

const Command::Words& typed_arguments() { return typed_words(); }

Exit run_command_line(Command::Words arguments,
                      const std::function<void(const Command&)>& declare) {
  CLI::App program("Skep turns your devices into one computer.", "skep");
  program.formatter(std::make_shared<PlainHelp>());
  program.set_version_flag(
      "--version", fmt::format("skep {} (protocol {}, data {})", wire::release(), wire::kProtocol,
                               space::kDataVersion));
  declare(Command(program));
  program.footer(
      "Examples:\n"
      "  skep factor 2^128+1    works at once, on this machine alone\n"
      "  skep serve             starts a grid, and shows how to add a device");

  if (const std::optional<std::string> text = self_description(program, arguments)) {
    print_out(*text);
    return Exit::success;
  }
  typed_words() = arguments;
  arguments = spread_lists(program, hide(arguments));
  std::reverse(arguments.begin(), arguments.end());
  try {
    program.parse(arguments);
  } catch (const CLI::CallForVersion& version) {
    print_out(std::string(version.what()) + "\n");
    return Exit::success;
  } catch (const CLI::CallForHelp&) {
    print_out(program.help());
    return Exit::success;
  } catch (const CLI::ParseError& error) {
    std::string message = error.what();
    std::erase_if(message, [](char c) { return c == kHidden || c == kAfterDashes; });
    throw wire::BadInput(fmt::format("{}; see `{} --help`", wire::printable(message),
                                     chosen_command(program).second));
  }
  if (const auto action = std::exchange(chosen_action(), nullptr)) return action();
  print_error_text(program.help());
  return Exit::bad_input;
}

}  // namespace skep::cli
