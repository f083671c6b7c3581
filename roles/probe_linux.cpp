#include <sched.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <sstream>
#include <utility>

#include "roles/headroom.hpp"
#include "roles/sysfs_linux.hpp"

namespace skep::roles {
namespace {

/// The owner's load is averaged over about this many seconds, so that a burst displaces nothing.
constexpr double kLoadSeconds = 15;

wire::Duration clock_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + wire::Duration(time.tv_nsec / 1000);
}

/// The text after `label`, to the end of its line.
std::string after(const std::string& text, const std::string& label) {
  const std::size_t start = text.find(label);
  if (start == std::string::npos) return {};
  return text.substr(start + label.size(),
                     text.find('\n', start + label.size()) - start - label.size());
}

/// Seconds that have passed, and that the cores spent in each way.
struct CoreTimes {
  double passed = 0;
  /// Tasks run at low priority, so their time is not in this.
  double user = 0;
  double idle = 0;
  /// The part of `user` that is this process's.
  double own = 0;
};

CoreTimes times_of(const cpu_set_t& cores) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  CoreTimes times{.passed = std::chrono::duration<double>(clock_time(CLOCK_MONOTONIC)).count(),
                  .own = static_cast<double>(usage.ru_utime.tv_sec) +
                         static_cast<double>(usage.ru_utime.tv_usec) / 1e6};
  const auto ticks = static_cast<double>(sysconf(_SC_CLK_TCK));
  std::ifstream stat("/proc/stat");
  std::string line;
  std::getline(stat, line);  // The sum of all cores.
  while (std::getline(stat, line) && line.starts_with("cpu")) {
    std::size_t core = 0;
    std::array<double, 5> spent{};  // User, low priority, system, idle, and waiting for a disk.
    std::istringstream fields(line.substr(3));
    fields >> core;
    for (double& field : spent) fields >> field;
    if (!CPU_ISSET(core, &cores)) continue;
    times.user += spent[0] / ticks;
    times.idle += (spent[3] + spent[4]) / ticks;
  }
  return times;
}

class LinuxProbe final : public Probe {
 public:
  explicit LinuxProbe(std::string home) : home_(std::move(home)) {
    if (const char* other = std::getenv("SKEP_SYSFS"); other != nullptr && *other != '\0')
      sysfs_ = other;
    if (sched_getaffinity(0, sizeof allowed_, &allowed_) == 0) fixed_.cores = CPU_COUNT(&allowed_);
    fixed_.memory = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    if (utsname system{}; uname(&system) == 0) fixed_.arch = system.machine;
    // A Pi's 32-bit system usually runs on a 64-bit kernel.
    if (sizeof(void*) == 4 && fixed_.arch == "aarch64") fixed_.arch = "armv7l";

    const std::string groups = read_small_file("/proc/self/cgroup");
    if (is_in_processor_group(sysfs_, groups)) headroom_.emplace();
    const ContainerLimits limits = read_container_limits(sysfs_, groups);
    if (limits.cores)
      fixed_.cores = std::min<std::int64_t>(fixed_.cores, std::llround(std::ceil(*limits.cores)));
    fixed_.memory = std::min(fixed_.memory, limits.memory.value_or(fixed_.memory));
  }

  Reading read() override {
    Reading reading = fixed_;
    const std::string available = after(read_small_file("/proc/meminfo"), "MemAvailable:");
    reading.free_memory =
        available.empty()
            ? fixed_.memory
            : std::min<std::int64_t>(fixed_.memory, std::atoll(available.c_str()) * 1024);
    if (struct statvfs disk{}; statvfs(home_.c_str(), &disk) == 0) {
      reading.storage =
          static_cast<std::int64_t>(disk.f_bavail) * static_cast<std::int64_t>(disk.f_frsize);
    }
    reading.bandwidth = read_bandwidth(sysfs_).value_or(reading.bandwidth);
    reading.battery = read_battery(sysfs_);
    reading.temperature = read_temperature(sysfs_);
    measure_load(reading);
    reading.paused = access((home_ + "/" + std::string(kPauseFile)).c_str(), F_OK) == 0;

    const std::time_t now = std::time(nullptr);
    if (std::tm local{}; localtime_r(&now, &local) != nullptr)
      reading.minute_of_day = local.tm_hour * 60 + local.tm_min;
    // The monotonic clock stops during sleep, and the boot clock does not.
    reading.slept = clock_time(CLOCK_BOOTTIME) - clock_time(CLOCK_MONOTONIC);
    return reading;
  }

 private:
  void measure_load(Reading& reading) {
    const CoreTimes now = times_of(allowed_);
    const CoreTimes before = std::exchange(times_, now);
    const double passed = now.passed - before.passed;
    if (before.passed == 0 || passed <= 0) return;
    const double user = (now.user - before.user) / passed;
    // A container's quota may be far less than the cores that it is let onto.
    const double share = static_cast<double>(fixed_.cores) / std::max(CPU_COUNT(&allowed_), 1);
    load_ += (user * share - load_) * (1 - std::exp(-passed / kLoadSeconds));
    reading.owner_cores = load_;
    if (headroom_) {
      reading.task_share = headroom_->share_after(user - (now.own - before.own) / passed,
                                                  (now.idle - before.idle) / passed);
    }
  }

  std::string home_;
  std::string sysfs_ = "/sys";
  Reading fixed_;
  cpu_set_t allowed_{};
  CoreTimes times_;
  std::optional<Headroom> headroom_;
  double load_ = 0;
};

}  // namespace

std::unique_ptr<Probe> make_probe(const std::string& home) {
  return std::make_unique<LinuxProbe>(home);
}

}  // namespace skep::roles
