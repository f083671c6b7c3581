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

// `groups` is the text of /proc/self/cgroup.

/// The tightest limits of this process's control groups and those above them.
ContainerLimits read_container_limits(const std::string& sysfs, const std::string& groups);
/// Whether a control group shares the processor out to this process. Its priority then counts for
/// nothing against those outside the group.
bool is_in_processor_group(const std::string& sysfs, const std::string& groups);

}  // namespace skep::roles
