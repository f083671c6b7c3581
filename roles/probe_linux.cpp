#include <sched.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>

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

class LinuxProbe final : public Probe {
 public:
  explicit LinuxProbe(std::string home) : home_(std::move(home)) {
    if (const char* other = std::getenv("SKEP_SYSFS"); other != nullptr && *other != '\0')
      sysfs_ = other;
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
      fixed_.cores = CPU_COUNT(&allowed);
    fixed_.memory = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    if (utsname system{}; uname(&system) == 0) fixed_.arch = system.machine;
    // A Pi's 32-bit system usually runs on a 64-bit kernel.
    if (sizeof(void*) == 4 && fixed_.arch == "aarch64") fixed_.arch = "armv7l";

    const ContainerLimits limits =
        read_container_limits(sysfs_, after(read_small_file("/proc/self/cgroup"), "0::"));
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
    reading.owner_cores = owner_cores();
    reading.paused = access((home_ + "/" + std::string(kPauseFile)).c_str(), F_OK) == 0;

    const std::time_t now = std::time(nullptr);
    if (std::tm local{}; localtime_r(&now, &local) != nullptr)
      reading.minute_of_day = local.tm_hour * 60 + local.tm_min;
    // The monotonic clock stops during sleep, and the boot clock does not.
    reading.slept = clock_time(CLOCK_BOOTTIME) - clock_time(CLOCK_MONOTONIC);
    return reading;
  }

 private:
  /// Tasks run at low priority, so their time is counted apart from the "user" time read here.
  double owner_cores() {
    const double user = std::atof(after(read_small_file("/proc/stat"), "cpu ").c_str()) /
                        static_cast<double>(sysconf(_SC_CLK_TCK));
    const double now = std::chrono::duration<double>(clock_time(CLOCK_MONOTONIC)).count();
    if (last_time_ > 0 && now > last_time_) {
      const double share =
          static_cast<double>(fixed_.cores) / static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
      const double busy = (user - last_user_) / (now - last_time_) * share;
      load_ += (busy - load_) * (1 - std::exp((last_time_ - now) / kLoadSeconds));
    }
    last_user_ = user;
    last_time_ = now;
    return load_;
  }

  std::string home_;
  std::string sysfs_ = "/sys";
  Reading fixed_;
  double last_user_ = 0;
  double last_time_ = 0;
  double load_ = 0;
};

}  // namespace

std::unique_ptr<Probe> make_probe(const std::string& home) {
  return std::make_unique<LinuxProbe>(home);
}

}  // namespace skep::roles
