#pragma once

#include <doctest/doctest.h>

#include <csignal>
#include <map>
#include <memory>

#include "tests/system/process.hpp"
#include "wire/fields.hpp"

/// Checks a command's exit code, and shows what it printed if that is wrong.
#define CHECK_EXIT(ended, code)                                         \
  do {                                                                  \
    const skep::test::Ended& checked = (ended);                         \
    CHECK_MESSAGE(checked.exit == (code), (checked.out + checked.err)); \
  } while (false)

namespace skep::test {

/// What `skep status --json` says.
struct Status {
  struct Tasks {
    std::int64_t total = 0;
    std::int64_t done = 0;
    std::int64_t failed = 0;
    SKEP_FIELDS(total, done, failed)
  };
  struct Device {
    std::string name;
    std::int64_t tasks = 0;
    std::string reason;
    SKEP_FIELDS(name, tasks, reason)
  };

  std::string id;
  std::string state;
  std::optional<std::string> waiting_for;
  std::optional<std::string> composer;
  Tasks tasks;
  std::vector<Device> devices;
  std::vector<Device> excluded;
  SKEP_FIELDS(id, state, waiting_for, composer, tasks, devices, excluded)
};

struct Listed {
  std::string name;
  bool online = false;
  Words roles;
  double score = 0;
  std::optional<std::string> paused;
  SKEP_FIELDS(name, online, roles, score, paused)
};

/// Real `skep` processes on loopback, each device with a home of its own. The root is "root", and
/// commands run in `folder()` as the device "client", which shares no files with the others.
class TestGrid {
 public:
  /// No devices at all, so job commands use a private grid.
  TestGrid() = default;
  /// Starts the root with these options, and pairs the client.
  explicit TestGrid(const Words& options);
  ~TestGrid();

  /// These return once the device is ready, and pair it if it is new.
  Process& start_root(const Words& options, const Words& environment = {});
  Process& start_worker(const std::string& name, Words options = {}, const Words& environment = {});
  Process& start_server(const std::string& name, Words options);
  /// With the options that it had before.
  Process& restart(const std::string& name);
  Process& device(const std::string& name) { return *devices_.at(name).process; }
  /// With SIGKILL. Returns once it is gone.
  void kill(const std::string& name);

  Ended skep(const Words& arguments, const std::string& input = {}) {
    return start(arguments, input)->wait();
  }
  Ended skep_as(const std::string& name, const Words& arguments) {
    return start_as(name, arguments)->wait();
  }
  std::unique_ptr<Process> start(const Words& arguments, const std::string& input = {});
  std::unique_ptr<Process> start_as(const std::string& name, Words arguments,
                                    Words environment = {}, const std::string& input = {});
  /// Posts a job with `--detach`, and returns its id.
  std::string post(Words arguments, const std::string& input = {});
  Status status(const std::string& job);
  /// One device's line of `skep devices --json`, which must list it once.
  Listed listed(const std::string& name);
  std::string invite() { return skep_as("root", {"invite"}).line(); }

  [[nodiscard]] std::string home(const std::string& name) const {
    return root_ / ("homes/" + name);
  }
  /// What the device reads in place of /sys. It is empty unless the test fills it.
  [[nodiscard]] std::string sysfs(const std::string& name) const {
    return root_ / ("sysfs/" + name);
  }
  [[nodiscard]] std::string folder() const { return root_ / "files"; }
  /// A name in `folder()`.
  [[nodiscard]] std::string operator/(const std::string& name) const {
    return folder() + "/" + name;
  }
  /// A file by which a test and the commands that it posts can signal each other.
  [[nodiscard]] std::string mark(const std::string& name) const { return root_ / ("mark-" + name); }
  [[nodiscard]] const std::string& address(const std::string& server = "root") const {
    return devices_.at(server).address;
  }

 private:
  struct Running {
    Words arguments;
    Words environment;
    std::string address;
    std::unique_ptr<Process> process;
  };

  Process& launch(const std::string& name, Words arguments, const Words& environment);

  wire::TempFolder root_;
  std::map<std::string, Running> devices_;
};

/// Shell code that waits until a file exists.
std::string until_exists(const std::string& path);

}  // namespace skep::test
