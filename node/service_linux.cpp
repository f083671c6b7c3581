#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "jobs/process_linux.hpp"
#include "node/daemon.hpp"
#include "node/service.hpp"
#include "wire/process.hpp"

namespace skep::node {
namespace {

/// A service that is going to fail over a port or an option has done so by then.
constexpr auto kSettlingTime = std::chrono::seconds(3);

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string unit_name(const std::string& command) {
  return fmt::format("skep-{}.service", command);
}

std::filesystem::path unit_path(const std::string& command) {
  const std::string config = from_environment("XDG_CONFIG_HOME");
  return std::filesystem::path(config.empty() ? from_environment("HOME") + "/.config" : config) /
         "systemd/user" / unit_name(command);
}

/// `doubled` has the characters that would start a substitution.
std::string unit_text(std::string_view text, std::string_view doubled) {
  if (wire::printable(text) != text)
    throw wire::BadInput(fmt::format("a unit cannot hold '{}'", wire::printable(text)));
  std::string safe;
  for (const char c : text) safe.append(doubled.find(c) == std::string_view::npos ? 1 : 2, c);
  return safe;
}

std::string unit_word(std::string_view text, std::string_view doubled) {
  std::string word = "\"";
  for (const char c : unit_text(text, doubled))
    word += c == '"' || c == '\\' ? std::string{'\\', c} : std::string(1, c);
  return word + '"';
}

std::string unit_for(const client::Home& home, const std::string& command,
                     const std::vector<std::string>& options) {
  std::string start = unit_word(jobs::own_program(), "%") + " " + command;
  for (const std::string& option : options) start += " " + unit_word(option, "%$");
  return fmt::format(R"(# Written by `skep service install {0}`, which replaces it.
[Unit]
Description=skep {0}
StartLimitIntervalSec=0

[Service]
ExecStart={1}
WorkingDirectory=-{2}/
Environment={3} {4}
Restart=on-failure
RestartSec=5
# 3 means that the grid has turned this device away for good.
RestartPreventExitStatus=3
# Only skep is told to stop, so that it can have its tasks save their state.
KillMode=mixed
# A task that runs out of memory dies alone.
OOMPolicy=continue
# Priorities count only within a unit, so the whole unit gives way to the owner's programs.
Slice=background.slice
CPUWeight=5

[Install]
WantedBy=default.target
)",
                     command, start, unit_text(std::filesystem::current_path().string(), "%"),
                     unit_word("SKEP_HOME=" + std::filesystem::absolute(home.path()).string(), "%"),
                     unit_word("PATH=" + from_environment("PATH"), "%"));
}

std::string systemctl(std::vector<std::string> words) {
  words.insert(words.begin(), {"systemctl", "--user"});
  const wire::Finished finished = wire::run_tool(words);
  if (!finished.succeeded)
    throw wire::Error(wire::Code::failed, "systemctl --user: " + finished.complaint);
  return finished.out;
}

void start_unit(const std::string& command, const std::string& text) {
  wire::make_folders(unit_path(command).parent_path());
  wire::PendingFile file(unit_path(command));
  file.file().write(text);
  file.publish_synced();
  systemctl({"daemon-reload"});
  systemctl({"enable", unit_name(command)});
  systemctl({"restart", unit_name(command)});
}

}  // namespace

void require_service_manager() {
  auto reached = wire::attempt([] { return systemctl({"show-environment"}); });
  if (reached) return;
  throw wire::Error(wire::Code::failed,
                    fmt::format("{}; this needs systemd with libpam-systemd, and a login of this "
                                "user's own, not su or sudo",
                                reached.error().what()));
}

std::string install_service(const client::Home& home, const std::string& command,
                            const std::vector<std::string>& options) {
  std::string unit = unit_name(command);
  const std::string text = unit_for(home, command, options);
  const bool replacing = exists(unit_path(command));
  const std::string before = replacing ? wire::File::open(unit_path(command)).read_to_end() : "";
  if (replacing) systemctl({"stop", unit});
  try {
    if (is_running(home))
      throw wire::BadInput(
          "`skep serve` or `skep work` is running with this home; stop that first");
    start_unit(command, text);
    std::this_thread::sleep_for(kSettlingTime);
    if (systemctl({"show", "--value", "--property=SubState", unit}) == "running") return unit;
    throw wire::Error(
        wire::Code::failed,
        fmt::format(
            "it did not keep running, so nothing is changed; `journalctl --user -u {}` shows why",
            unit));
  } catch (const wire::Error&) {
    if (replacing) start_unit(command, before);
    if (!replacing && exists(unit_path(command))) remove_service(command);
    throw;
  }
}

void see_that_services_start_at_boot() {
  const passwd* account = getpwuid(getuid());
  const std::string user = account != nullptr ? account->pw_name : std::to_string(getuid());
  wire::run_tool({"loginctl", "--no-ask-password", "enable-linger", user});
  if (wire::run_tool({"loginctl", "show-user", "--value", "--property=Linger", user}).out == "yes")
    return;
  throw wire::Error(wire::Code::failed,
                    fmt::format("it is running, but only while you are logged in; to have it start "
                                "at boot, run `sudo loginctl enable-linger {}`",
                                user));
}

void remove_service(const std::string& command) {
  if (!exists(unit_path(command)))
    throw wire::BadInput(fmt::format("`skep {}` is not installed as a service", command));
  systemctl({"disable", "--now", unit_name(command)});
  wire::remove_tree(unit_path(command));
  systemctl({"daemon-reload"});
}

}  // namespace skep::node
