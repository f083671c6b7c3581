#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace skep::cli {

/// What the program exits with.
enum class Exit {
  success = 0,
  /// The job failed, was cancelled or ran out of time, or no tuple matched.
  failure = 1,
  bad_input = 2,
  unreachable = 3,
  /// The command that was given a claimed tuple failed.
  unhandled = 4,
  interrupted = 130,
};

/// Declares one command's arguments. It keeps CLI11, which is slow to compile, in one file, and
/// sees to it that every argument arrives as it was typed.
class Command {
 public:
  /// A `wire::BadInput` that it throws is reported under the option's name.
  using Setter = std::function<void(const std::string& value)>;
  using Words = std::vector<std::string>;

  explicit Command(CLI::App& app) : app_(&app) {}

  [[nodiscard]] Command add(const std::string& name, const std::string& purpose,
                            const std::string& examples) const;
  /// Whether a command of that name has been added.
  [[nodiscard]] bool has(const std::string& name) const;
  /// Puts the options declared through the result under a heading of their own.
  [[nodiscard]] Command group(const std::string& heading) const;

  void flag(const std::string& name, const std::string& help, std::function<void()> set) const;
  void flag(const std::string& name, const std::string& help, bool& value) const;
  void option(const std::string& name, const std::string& value, const std::string& help,
              Setter set) const;
  void option(const std::string& name, const std::string& value, const std::string& help,
              std::string& text) const;
  /// It may be given any number of times.
  void repeated(const std::string& name, const std::string& value, const std::string& help,
                Setter add) const;

  /// It takes all the words up to the next option. One that starts with a dash, as a file's name
  /// may, is among them if there is such a file.
  void list(const std::string& name, const std::string& value, const std::string& help,
            Setter add) const;

  void argument(const std::string& name, const std::string& help, std::string& text) const;
  void optional_argument(const std::string& name, const std::string& help, std::string& text) const;
  /// Any number. Those after `--` go to `after_dashes` instead, if that is given.
  void arguments(const std::string& name, const std::string& help, Words& words,
                 Words* after_dashes = nullptr) const;

  /// Runs once everything is parsed.
  void runs(std::function<Exit()> action) const;

 private:
  CLI::App* app_;
  std::string group_ = "Options";
};

/// Those of the running command, its own name included.
const Command::Words& typed_arguments();

/// Parses the arguments with the commands that `declare` adds, and runs the one that they name.
/// Throws `wire::BadInput` for bad usage.
Exit run_command_line(Command::Words arguments, const std::function<void(const Command&)>& declare);

}  // namespace skep::cli
