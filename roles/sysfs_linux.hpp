#pragma once

// What a folder laid out like /sys says. Whatever is missing or unreadable is left out.

#include "roles/probe.hpp"

namespace skep::roles {

/// Without its last line end. Empty if it cannot be read.
std::string read_small_file(const std::string& path);

/// Those of mice, pens and the like do not count.
std::optional<Battery> read_battery(const std::string& sysfs);
std::optional<double> read_temperature(const std::string& sysfs);
std::optional<double> read_bandwidth(const std::string& sysfs);

struct ContainerLimits {
  std::optional<double> cores;
  std::optional<std::int64_t> memory;
};

/// The tightest limits of the control group `group` and those above it.
ContainerLimits read_container_limits(const std::string& sysfs, std::string group);

}  // namespace skep::roles
