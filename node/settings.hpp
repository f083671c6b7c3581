#pragma once

#include <span>

#include "client/home.hpp"
#include "node/device.hpp"
#include "node/kernels.hpp"

namespace skep::node {

/// What a device's owner has chosen. Whatever is unset follows from the machine.
struct Settings {
  std::string name;
  std::optional<std::int64_t> slots;
  std::optional<std::vector<client::Role>> roles;
  bool allow_commands = false;
  /// Programs with kinds that users have written.
  std::vector<std::string> kernels;
  std::optional<std::int64_t> memory;
  std::optional<std::int64_t> disk;
  wire::Duration lease = std::chrono::seconds(10);
  std::optional<wire::Duration> idle_exit;
  double cpu_share = 1;
  /// "work", "results", or empty to go by the score.
  std::string hosts;
  /// Of these, only the weights and the limits on battery, heat and hours are set here.
  roles::Rules rules;
  std::optional<client::Location> location;
  std::string geoip;
  bool no_coordinators = false;
};

/// One setting, as both the flag `--NAME` and the key `NAME` in config.toml.
struct Setting {
  std::string_view name;
  /// What the help calls its value. Empty for a switch, whose value is "true" or "false".
  std::string_view value;
  std::string_view help;
  /// Throws `wire::BadInput`.
  void (*set)(Settings&, const std::string&);
  bool repeats = false;
};

std::span<const Setting> all_settings();

inline constexpr std::string_view kConfigFile = "config.toml";

/// The home's config.toml, if it has one. Throws `wire::BadInput`, naming the line.
Settings load_settings(const client::Home& home);

enum class Standing { worker, further_server, root };

/// Fills in what the owner left open. Throws `wire::BadInput` if the settings do not suit the
/// standing.
Device::Profile profile_of(const Settings& settings, Standing standing,
                           const roles::Reading& machine);

}  // namespace skep::node
