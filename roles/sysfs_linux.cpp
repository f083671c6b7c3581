#include "roles/sysfs_linux.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <utility>
#include <vector>

#include "wire/text.hpp"

namespace skep::roles {
namespace {

/// Wireless links tell sysfs no speed. This is what one usually delivers.
constexpr double kWirelessMegabits = 100;

std::optional<double> number_in(std::string_view text) {
  std::int64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() ? std::optional(static_cast<double>(number)) : std::nullopt;
}

std::optional<double> read_number(const std::string& path) {
  return number_in(read_small_file(path));
}

std::vector<std::string> entries_of(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

/// How full one battery is, and how much it counts among several.
std::optional<std::pair<double, double>> charge_of(const std::string& supply) {
  const auto full = read_number(supply + "/energy_full");
  const double weight = full && *full > 0 ? *full : 1;
  if (const auto percent = read_number(supply + "/capacity"); percent && *percent >= 0) {
    return std::pair(std::min(*percent / 100, 1.0), weight);
  }
  for (const char* unit : {"/energy_", "/charge_"}) {
    const auto now = read_number(supply + unit + "now");
    const auto most = read_number(supply + unit + "full");
    if (now && most && *most > 0) return std::pair(std::clamp(*now / *most, 0.0, 1.0), weight);
  }
  return std::nullopt;
}

/// The folders of this process's group and of all above it, ending with the top. `controller` is
/// that of a hierarchy of the first version, or empty for the second version's.
std::vector<std::string> group_folders(const std::string& sysfs, const std::string& groups,
                                       const std::string& controller) {
  std::string group;
  for (const std::string& line : wire::split(groups, '\n')) {
    const std::vector<std::string> fields = wire::split(line, ':');
    if (fields.size() >= 3 && (fields[1] == controller ||
                               std::ranges::count(wire::split(fields[1], ','), controller) > 0))
      group = line.substr(fields[0].size() + fields[1].size() + 2);
  }
  const std::string top = sysfs + "/fs/cgroup/" + controller;
  std::vector<std::string> folders;
  for (; group.size() > 1; group.erase(std::min(group.rfind('/'), group.size() - 1)))
    folders.push_back(top + group);
  folders.push_back(top);
  return folders;
}

/// AMD's first sensor, Tctl, may run tens of degrees above the true one, to drive the fans.
std::string processor_sensor(const std::string& chip) {
  return chip +
         (read_small_file(chip + "/temp2_label") == "Tdie" ? "/temp2_input" : "/temp1_input");
}

}  // namespace

std::string read_small_file(const std::string& path) {
  std::array<char, 4096> buffer;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return {};
  const ssize_t size = read(descriptor, buffer.data(), buffer.size());
  close(descriptor);
  const std::string_view text(buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0);
  return std::string(text.substr(0, text.find_last_not_of(" \n") + 1));
}

std::optional<Battery> read_battery(const std::string& sysfs) {
  std::optional<Battery> battery;
  bool plugged_in = false;
  double stored = 0;
  double capacity = 0;
  for (const std::string& supply : entries_of(sysfs + "/class/power_supply")) {
    if (read_small_file(supply + "/scope") == "Device") continue;
    if (read_small_file(supply + "/type") != "Battery") {
      plugged_in = plugged_in || read_number(supply + "/online").value_or(0) > 0;
      continue;
    }
    if (read_number(supply + "/present") == 0) continue;
    if (!battery) battery.emplace();
    if (read_small_file(supply + "/status") == "Discharging") battery->discharging = true;
    if (const auto charge = charge_of(supply)) {
      stored += charge->first * charge->second;
      capacity += charge->second;
    }
  }
  if (!battery) return std::nullopt;
  // A battery that is held at a charge limit can say that it discharges while on the mains.
  if (plugged_in) battery->losing = std::exchange(battery->discharging, false);
  if (capacity > 0) battery->charge = stored / capacity;
  return battery;
}

std::optional<double> read_temperature(const std::string& sysfs) {
  std::optional<double> hottest;
  const auto consider = [&](const std::string& path) {
    // Absent sensors report 0, or such values as -273 and 255 degrees.
    const double degrees = read_number(path).value_or(0) / 1000;
    if (degrees > 0 && degrees < 150) hottest = std::max(degrees, hottest.value_or(0));
  };
  for (const std::string& zone : entries_of(sysfs + "/class/thermal")) consider(zone + "/temp");
  for (const std::string& chip : entries_of(sysfs + "/class/hwmon")) {
    // Only processors' sensors: reading a disk's would wake it.
    const std::string name = read_small_file(chip + "/name");
    if (name == "coretemp" || name == "k10temp") consider(processor_sensor(chip));
  }
  return hottest;
}

std::optional<double> read_bandwidth(const std::string& sysfs) {
  std::optional<double> fastest;
  for (const std::string& link : entries_of(sysfs + "/class/net")) {
    // Bridges and other virtual links have no device, and claim any speed.
    if (access((link + "/device").c_str(), F_OK) != 0 ||
        read_small_file(link + "/operstate") != "up")
      continue;
    const bool wireless = access((link + "/wireless").c_str(), F_OK) == 0;
    const double megabits = wireless ? kWirelessMegabits : read_number(link + "/speed").value_or(0);
    if (megabits > 0) fastest = std::max(megabits, fastest.value_or(0));
  }
  return fastest;
}

ContainerLimits read_container_limits(const std::string& sysfs, const std::string& groups) {
  ContainerLimits limits;
  const auto limit_cores = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota > 0 && period > 0)
      limits.cores = std::min(*quota / *period, limits.cores.value_or(*quota / *period));
  };
  const auto limit_memory = [&](std::optional<double> bytes) {
    if (!(bytes > 0 && bytes < 0x1p60)) return;
    const auto whole = static_cast<std::int64_t>(*bytes);
    limits.memory = std::min(whole, limits.memory.value_or(whole));
  };
  for (const std::string& group : group_folders(sysfs, groups, "")) {
    const std::string cpu = read_small_file(group + "/cpu.max");
    limit_cores(number_in(cpu), number_in(cpu.substr(cpu.find(' ') + 1)));
    limit_memory(read_number(group + "/memory.max"));
  }
  for (const std::string& group : group_folders(sysfs, groups, "cpu"))
    limit_cores(read_number(group + "/cpu.cfs_quota_us"),
                read_number(group + "/cpu.cfs_period_us"));
  for (const std::string& group : group_folders(sysfs, groups, "memory"))
    limit_memory(read_number(group + "/memory.limit_in_bytes"));
  return limits;
}

bool is_in_processor_group(const std::string& sysfs, const std::string& groups) {
  // The machine's own top group has no weight.
  const auto has_weight = [](const std::string& group) {
    return read_number(group + "/cpu.weight").has_value();
  };
  return group_folders(sysfs, groups, "cpu").size() > 1 ||
         std::ranges::any_of(group_folders(sysfs, groups, ""), has_weight);
}

}  // namespace skep::roles
