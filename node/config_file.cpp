#include <fmt/core.h>
#include <toml++/toml.h>

#include "node/settings.hpp"

namespace skep::node {
namespace {

/// The value as it would be written after its flag.
std::string as_flag_value(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  std::string joined;
  if (const auto* table = node.as_table()) {
    for (const auto& [key, item] : *table)
      joined += fmt::format("{}{}={}", joined.empty() ? "" : ",", key.str(), as_flag_value(item));
    return joined;
  }
  const auto* list = node.as_array();
  if (list == nullptr) throw wire::BadInput("it is a string, a number, true or false, or a list");
  for (const toml::node& item : *list) joined += (joined.empty() ? "" : ",") + as_flag_value(item);
  return joined;
}

void apply(Settings& settings, std::string name, const toml::node& value) {
  std::ranges::replace(name, '_', '-');
  const auto setting = std::ranges::find(all_settings(), name, &Setting::name);
  if (setting == all_settings().end()) {
    throw wire::BadInput("there is no such setting; `skep work --help` lists them");
  }
  if (const auto* list = value.as_array(); list != nullptr && setting->repeats) {
    for (const toml::node& item : *list) setting->set(settings, as_flag_value(item));
    return;
  }
  const auto* table = value.as_table();
  if (table == nullptr || !setting->repeats) return setting->set(settings, as_flag_value(value));
  for (const auto& [part, terms] : *table)
    setting->set(settings, fmt::format("{}:{}", part.str(), as_flag_value(terms)));
}

}  // namespace

Settings load_settings(const client::Home& home) {
  Settings settings;
  const std::optional<std::string> text = home.read(kConfigFile);
  if (!text) return settings;
  const auto complain = [&](const toml::source_region& where, std::string_view why) {
    return wire::BadInput(
        fmt::format("{}, line {}: {}", home / kConfigFile, where.begin.line, why));
  };
  toml::table table;
  try {
    table = toml::parse(*text);
  } catch (const toml::parse_error& error) {
    throw complain(error.source(), error.description());
  }
  for (const auto& [key, value] : table) {
    try {
      apply(settings, std::string(key.str()), value);
    } catch (const wire::BadInput& cause) {
      throw complain(key.source(), fmt::format("{}: {}", wire::printable(key.str()), cause.what()));
    }
  }
  return settings;
}

}  // namespace skep::node
