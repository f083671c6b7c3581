#include "tests/system/test_grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wire/keys.hpp"

namespace skep::test {
namespace {

void add_default(Words& options, const std::string& name, const std::string& value) {
  if (std::ranges::count(options, name) == 0) options.insert(options.end(), {name, value});
}

std::string fresh_loopback() {
  const std::int64_t number = wire::random_number();
  return fmt::format("127.{}.{}.{}:0", number % 250 + 1, (number >> 16) % 250,
                     (number >> 32) % 250 + 1);
}

}  // namespace

TestGrid::TestGrid(const Words& options) {
  start_root(options);
  REQUIRE(skep({"join", invite(), "--name", "client"}).exit == 0);
}

TestGrid::~TestGrid() {
  for (auto& [name, running] : devices_) {
    if (std::uncaught_exceptions() > 0) fmt::print("--- {}\n{}", name, running.process->err());
  }
}

Process& TestGrid::start_root(const Words& options, const Words& environment) {
  Words arguments{"serve"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return launch("root", arguments, environment);
}

Process& TestGrid::start_server(const std::string& name, Words options) {
  options.insert(options.begin(), {"serve", invite()});
  return launch(name, options, {});
}

Process& TestGrid::start_worker(const std::string& name, Words options, const Words& environment) {
  add_default(options, "--slots", "1");
  if (!exists(home(name) + "/grid.json")) options.insert(options.begin(), invite());
  options.insert(options.begin(), "work");
  return launch(name, options, environment);
}

Process& TestGrid::restart(const std::string& name) {
  const Running& before = devices_.at(name);
  return launch(name, before.arguments, Words(before.environment));
}

Process& TestGrid::launch(const std::string& name, Words arguments, const Words& environment) {
  Running& running = devices_[name];
  running.arguments = arguments;
  running.environment = environment;
  const bool server = arguments.front() == "serve";
  // A short lease, so that a test does not wait long for a dead device's tasks.
  add_default(arguments, "--lease", "3s");
  add_default(arguments, "--name", name);
  // Each server has a loopback address to itself, so nothing can take its port while it is down.
  if (server)
    add_default(arguments, "--listen",
                running.address.empty() ? fresh_loopback() : running.address);
  running.process = start_as(name, arguments, environment);
  running.process->await_output(server ? "serving on " : "working as ");
  if (server) running.address = wire::split(running.process->out(), ' ').at(2);
  return *running.process;
}

void TestGrid::kill(const std::string& name) {
  device(name).signal(SIGKILL);
  device(name).wait();
}

std::unique_ptr<Process> TestGrid::start(const Words& arguments, const std::string& input) {
  return start_as("client", arguments, {}, input);
}

std::unique_ptr<Process> TestGrid::start_as(const std::string& name, Words arguments,
                                            Words environment, const std::string& input) {
  wire::make_folders(folder());
  wire::make_folders(root_ / "tmp");
  arguments.insert(arguments.begin(), SKEP_PROGRAM);
  // The battery and the heat of the machine that runs the tests must not pause their devices.
  environment.push_back("SKEP_SYSFS=" + sysfs(name));
  environment.push_back("SKEP_HOME=" + home(name));
  environment.push_back("TMPDIR=" + root_ / "tmp");
  return std::make_unique<Process>(arguments, environment, folder(), input);
}

std::string TestGrid::post(Words arguments, const std::string& input) {
  arguments.insert(arguments.begin() + 1, "--detach");
  const Ended posted = skep(arguments, input);
  REQUIRE_MESSAGE(posted.exit == 0, posted.err);
  return posted.line();
}

Status TestGrid::status(const std::string& job) {
  return wire::from_value<Status>(skep({"status", job, "--json"}).json());
}

Listed TestGrid::listed(const std::string& name) {
  auto all = wire::from_value<std::vector<Listed>>(skep_as("root", {"devices", "--json"}).json());
  std::erase_if(all, [&](const Listed& one) { return one.name != name; });
  REQUIRE(all.size() == 1);
  return all.front();
}

std::string until_exists(const std::string& path) {
  return fmt::format("until [ -e {} ]; do sleep 0.05; done", path);
}

}  // namespace skep::test
