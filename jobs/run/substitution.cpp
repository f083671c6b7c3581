#include "jobs/run/substitution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "jobs/run/script.hpp"

namespace skep::jobs::run {
namespace {

struct Placeholder {
  std::string mark;
  std::string value;
  bool is_file = false;

  /// At the start of an argument, a file must not look like an option.
  [[nodiscard]] std::string text(bool starts_word) const {
    return is_file && starts_word && value.starts_with('-') ? "./" + value : value;
  }
};

/// Each stands for itself, less one pair of braces.
constexpr auto kLiterals =
    std::to_array<std::string_view>({"{{}}", "{{/}}", "{{//}}", "{{/.}}", "{{#}}"});

std::string without_extension(const std::string& path) {
  const std::size_t name = path.rfind('/') + 1;  // 0 if there is no slash.
  const std::size_t dot = path.rfind('.');
  return dot != std::string::npos && dot > name ? path.substr(0, dot) : path;
}

/// They mean what they do in GNU parallel.
std::vector<Placeholder> placeholders_of(const Item& item) {
  const bool is_file = item.file.has_value();
  const std::size_t slash = item.text.rfind('/');
  const std::string base = item.text.substr(slash + 1);
  const std::string folder =
      slash == std::string::npos ? "." : item.text.substr(0, std::max<std::size_t>(slash, 1));
  return {{"{}", item.text, is_file},
          {"{.}", without_extension(item.text), is_file},
          {"{/}", base, is_file},
          {"{//}", folder, is_file},
          {"{/.}", without_extension(base), is_file},
          {"{#}", std::to_string(item.number)}};
}

std::vector<Placeholder> placeholders_of(const Args& args, const Item& item) {
  if (args.items == ItemKind::none) return {};
  std::vector<Placeholder> all = placeholders_of(item);
  for (std::size_t i = 0; i < item.values.size(); ++i) {
    all.push_back({"{" + args.parameters[i].name + "}", item.values[i]});
  }
  return all;
}

/// Cuts `text` into plain runs and placeholders.
void scan(std::string_view text, const std::vector<Placeholder>& placeholders, const auto& plain,
          const auto& placeholder) {
  for (bool after_dollar = false; !text.empty();) {
    const auto found =
        std::ranges::find_if(placeholders, [&](const auto& p) { return text.starts_with(p.mark); });
    // `${n}` and `${#}` are the shell's. `${}` and `${.}` mean nothing to it.
    const bool is_variable = std::exchange(after_dollar, false) && text.find_first_of("}./") > 1;
    const auto* literal =
        std::ranges::find_if(kLiterals, [&](auto one) { return text.starts_with(one); });
    if (literal != kLiterals.end()) {
      plain(literal->substr(1, literal->size() - 2));
      text.remove_prefix(literal->size());
    } else if (found != placeholders.end() && !is_variable) {
      placeholder(*found);
      text.remove_prefix(found->mark.size());
    } else {
      const std::string_view run = text.substr(0, text.find('{', 1));
      plain(run);
      after_dollar = run.ends_with('$');
      text.remove_prefix(run.size());
    }
  }
}

}  // namespace

std::string first_placeholder(const Args& args) {
  std::string first;
  for (const wire::Bytes& word : args.command) {
    scan(
        word.data, placeholders_of(Item()), [](std::string_view /*run*/) {},
        [&](const Placeholder& found) { first = first.empty() ? found.mark : first; });
  }
  return first;
}

CommandTask command_for(const Args& args, const Item& item) {
  const std::vector<Placeholder> placeholders = placeholders_of(args, item);
  CommandTask task{.label = item.label,
                   .item = {item.text},
                   .has_stdin = args.has_stdin,
                   .collect = args.collect,
                   .timeout = args.task_timeout,
                   .most_output = args.task_output};
  if (!placeholders.empty())
    task.environment.push_back({"SKEP_ITEM=" + placeholders.front().text(true)});

  if (args.shell) {
    Script script;
    scan(
        args.command.at(0).data, placeholders, [&](std::string_view run) { script.add_text(run); },
        [&](const Placeholder& placeholder) {
          const std::string name = fmt::format("SKEP_WORD_{}", task.environment.size());
          task.environment.push_back({name + "=" + placeholder.text(script.starts_word())});
          script.add_variable(name);
        });
    task.arguments = {{"/bin/sh"}, {"-c"}, {script.text()}};
    return task;
  }

  for (const wire::Bytes& word : args.command) {
    std::string argument;
    scan(
        word.data, placeholders, [&](std::string_view run) { argument += run; },
        [&](const Placeholder& placeholder) {
          argument += placeholder.text(argument.empty());
          task.program_from_item = task.program_from_item || task.arguments.empty();
        });
    // A file that is itself the program is run from the task's folder, not looked for on the PATH.
    const bool own_file = task.arguments.empty() && item.file && argument == item.text;
    task.arguments.push_back({own_file ? "./" + argument : argument});
  }
  return task;
}

}  // namespace skep::jobs::run
