#include "tests/system/process.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "wire/expected.hpp"
#include "wire/json.hpp"
#include "wire/process.hpp"

namespace skep::test {

void eventually(const std::string& what, const std::function<bool()>& holds) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 90s;
  for (auto pause = 1ms; !holds(); pause = std::min(2 * pause, 50ms)) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("it never came true that " << what);
    std::this_thread::sleep_for(pause);
  }
}

wire::Value Ended::json() const {
  const auto value = wire::parse_json(out);
  REQUIRE_MESSAGE(value.has_value(), "not JSON: " << out << err);
  return *value;
}

Process::Process(const Words& command, const Words& environment, const std::string& folder,
                 const std::string& input) {
  write_file(files_ / "in", input);
  const auto in = wire::File::open(files_ / "in");
  const auto out = wire::File::create(files_ / "out");
  const auto err = wire::File::create(files_ / "err");
  id_ = wire::spawn(
      {command, environment, {in.descriptor(), out.descriptor(), err.descriptor()}, folder});
}

Process::~Process() {
  if (!running()) return;
  signal(SIGKILL);
  wire::reap(id_);
}

void Process::signal(int number) const {
  if (!status_) kill(id_, number);
}

std::string Process::out() const { return read_file(files_ / "out"); }
std::string Process::err() const { return read_file(files_ / "err"); }

bool Process::running() {
  if (!status_) status_ = wire::try_reap(id_);
  return !status_;
}

void Process::await_output(const std::string& text) {
  const auto printed = [&] { return out().find(text) != std::string::npos; };
  eventually("it printed " + text, [&] { return printed() || !running(); });
  REQUIRE_MESSAGE(printed(), "it ended first: " << err());
}

Ended Process::wait() {
  eventually("the process ended", [&] { return !running(); });
  return {WIFSIGNALED(*status_) ? 128 + WTERMSIG(*status_) : WEXITSTATUS(*status_), out(), err()};
}

std::string read_file(const std::string& path) { return wire::File::open(path).read_to_end(); }

void write_file(const std::string& path, std::string_view text, unsigned mode) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  wire::PendingFile file(path, mode);
  file.file().write(text);
  file.publish();
}

bool exists(const std::string& path) { return std::filesystem::exists(path); }

std::int64_t count_lines(const std::string& path) {
  return exists(path) ? std::ranges::count(read_file(path), '\n') : 0;
}

Words files_below(const std::string& folder) {
  Words names;
  std::error_code vanished;
  for (std::filesystem::recursive_directory_iterator entry(folder, vanished), end;
       !vanished && entry != end; entry.increment(vanished)) {
    if (std::error_code ignored; !entry->is_directory(ignored))
      names.push_back(entry->path().lexically_relative(folder));
  }
  std::ranges::sort(names);
  return names;
}

bool is_alive(pid_t process) {
  auto status = wire::attempt([&] { return read_file(fmt::format("/proc/{}/stat", process)); });
  return status && status->find(") Z") == std::string::npos;
}

}  // namespace skep::test
