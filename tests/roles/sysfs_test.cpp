#include <doctest/doctest.h>

#include <filesystem>
#include <map>

#include "roles/headroom.hpp"
#include "roles/sysfs_linux.hpp"
#include "wire/file.hpp"

namespace skep::roles {
namespace {

struct FakeSysfs {
  using Files = std::map<std::string, std::string>;

  void write(const std::string& folder, const Files& files) const {
    std::filesystem::create_directories(root / folder);
    for (const auto& [name, text] : files)
      wire::File::create(root / folder + "/" + name).write(text + "\n");
  }
  void supply(const std::string& name, const Files& files) const {
    write("class/power_supply/" + name, files);
  }
  [[nodiscard]] std::optional<Battery> battery() const { return read_battery(root.path()); }

  wire::TempFolder root;
};

TEST_CASE_FIXTURE(FakeSysfs, "a machine with no battery, or only a mouse's, has none") {
  CHECK_FALSE(battery().has_value());
  supply("hidpp_battery_0",
         {{"type", "Battery"}, {"scope", "Device"}, {"status", "Discharging"}, {"capacity", "3"}});
  CHECK_FALSE(battery().has_value());
  supply("BAT1", {{"type", "Battery"}, {"present", "0"}});
  CHECK_FALSE(battery().has_value());
}

TEST_CASE_FIXTURE(FakeSysfs, "two batteries count as one, each by its size") {
  supply("BAT0", {{"type", "Battery"},
                  {"status", "Not charging"},
                  {"capacity", "100"},
                  {"energy_full", "30000"}});
  supply("BAT1", {{"type", "Battery"},
                  {"status", "Discharging"},
                  {"energy_now", "2000"},
                  {"energy_full", "10000"}});
  CHECK(battery().value().discharging);
  CHECK(battery().value().charge.value() == doctest::Approx(0.8));
}

TEST_CASE_FIXTURE(FakeSysfs,
                  "a laptop that is plugged in does not discharge, whatever its battery says") {
  supply("AC", {{"type", "Mains"}, {"online", "1"}});
  for (const char* status : {"Not charging", "Discharging", "Unknown"}) {
    supply("BAT0", {{"type", "Battery"}, {"status", status}, {"capacity", "10"}});
    CHECK_FALSE(battery().value().discharging);
  }
  supply("AC", {{"online", "0"}});
  supply("BAT0", {{"status", "Discharging"}});
  CHECK(battery().value().discharging);
}

TEST_CASE_FIXTURE(FakeSysfs, "unreadable values are left out") {
  supply("BAT0",
         {{"type", "Battery"}, {"capacity", "lots"}, {"energy_now", "5"}, {"energy_full", "0"}});
  write("class/power_supply/BAT0/status", {});
  CHECK_FALSE(battery().value().discharging);
  CHECK_FALSE(battery().value().charge.has_value());

  write("class/thermal/thermal_zone0", {{"temp", "-273200"}});
  write("class/thermal/thermal_zone1", {{"temp", ""}});
  CHECK_FALSE(read_temperature(root.path()).has_value());
  write("class/thermal/thermal_zone2", {{"temp", "51500"}});
  write("class/hwmon/hwmon0", {{"name", "drivetemp"}, {"temp1_input", "70000"}});
  CHECK(read_temperature(root.path()) == 51.5);
}

TEST_CASE_FIXTURE(FakeSysfs, "bandwidth is that of the fastest real link that is up") {
  write("class/net/docker0", {{"operstate", "up"}, {"speed", "10000"}});
  write("class/net/eth0", {{"device", ""}, {"operstate", "down"}, {"speed", "1000"}});
  write("class/net/wlan0", {{"device", ""}, {"operstate", "up"}, {"wireless", ""}});
  CHECK(read_bandwidth(root.path()) == 100);
  write("class/net/eth0", {{"operstate", "up"}});
  CHECK(read_bandwidth(root.path()) == 1000);
}

TEST_CASE_FIXTURE(FakeSysfs, "a batch job has the limits of its first-version groups") {
  write("fs/cgroup/memory", {{"memory.limit_in_bytes", "9223372036854771712"}});
  write("fs/cgroup/memory/slurm/job_7", {{"memory.limit_in_bytes", "1048576"}});
  const std::string groups = "9:memory:/slurm/job_7/step_batch\n4:cpu,cpuacct:/\n0::/";
  CHECK(read_container_limits(root.path(), groups).memory == 1 << 20);
  CHECK_FALSE(is_in_processor_group(root.path(), groups));
  CHECK(is_in_processor_group(root.path(), "4:cpu,cpuacct:/slurm"));
  write("fs/cgroup/user.slice", {{"cpu.weight", "100"}});
  CHECK(is_in_processor_group(root.path(), "0::/user.slice/session-2.scope"));
}

TEST_CASE("tasks are held back only while the owner may be short of a core") {
  Headroom headroom;
  CHECK(headroom.share_after(0, 0) == 1);
  double share = 1;
  for (int second = 0; second < 3; ++second) share = headroom.share_after(0.5, 0);
  CHECK(share < 0.1);
  for (int second = 0; second < 5; ++second) share = headroom.share_after(1, 0.1);
  CHECK(share == 0.9);
  CHECK(headroom.share_after(0, 0.1) == 1);
}

TEST_CASE_FIXTURE(FakeSysfs, "a container has the tightest limits of its groups") {
  write("fs/cgroup/a", {{"cpu.max", "150000 100000"}, {"memory.max", "max"}});
  write("fs/cgroup/a/b", {{"cpu.max", "max 100000"}, {"memory.max", "1048576"}});
  const ContainerLimits limits = read_container_limits(root.path(), "0::/a/b");
  CHECK(limits.cores == 1.5);
  CHECK(limits.memory == 1 << 20);
  CHECK_FALSE(read_container_limits(root.path(), "0::/").cores.has_value());
}

}  // namespace
}  // namespace skep::roles
