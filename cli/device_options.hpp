#pragma once

#include "cli/command.hpp"
#include "node/settings.hpp"

namespace skep::cli {

/// The device options, which override config.toml for one run.
class DeviceOptions {
 public:
  void declare(
      const Command& command,
      const std::string& heading = "Device options, also read from $SKEP_HOME/config.toml") {
    const Command group = command.group(heading);
    for (const node::Setting& setting : node::all_settings()) {
      const auto set = [this, &setting](const std::string& value) {
        node::Settings trial;
        setting.set(trial, value);
        given_.emplace_back(&setting, value);
      };
      const std::string name = "--" + std::string(setting.name);
      if (setting.value.empty()) {
        group.flag(name, std::string(setting.help), [set] { set("true"); });
      } else if (setting.repeats) {
        group.repeated(name, std::string(setting.value), std::string(setting.help), set);
      } else {
        group.option(name, std::string(setting.value), std::string(setting.help), set);
      }
    }
  }

  [[nodiscard]] node::Settings settings(const client::Home& home) const {
    return applied_to(node::load_settings(home));
  }

  [[nodiscard]] node::Settings applied_to(node::Settings settings) const {
    for (const auto& [setting, value] : given_) setting->set(settings, value);
    return settings;
  }

  /// As they would be typed.
  [[nodiscard]] Command::Words words() const {
    Command::Words words;
    for (const auto& [setting, value] : given_) {
      words.push_back("--" + std::string(setting->name));
      if (!setting->value.empty()) words.push_back(value);
    }
    return words;
  }

 private:
  std::vector<std::pair<const node::Setting*, std::string>> given_;
};

}  // namespace skep::cli
