#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "wire/file.hpp"
#include "wire/process.hpp"

namespace skep::wire {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

std::vector<char*> environment_with(const std::vector<std::string>& settings) {
  std::vector<char*> all = pointers_to(settings);
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    if (std::ranges::none_of(settings, [&](const auto& set) { return set.starts_with(name); })) {
      all.push_back(*inherited);
    }
  }
  all.push_back(nullptr);
  return all;
}

}  // namespace

pid_t spawn(const Launch& launch) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const int count = static_cast<int>(launch.descriptors.size());
  // Each goes by way of a high number, so that placing one cannot overwrite another.
  int high = count;
  for (const int descriptor : launch.descriptors) high = std::max(high, descriptor + 1);
  for (int i = 0; i < count; ++i) {
    const int source = launch.descriptors[static_cast<std::size_t>(i)];
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, high + i, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, source, high + i);
    }
  }
  for (int i = 0; i < count; ++i) posix_spawn_file_actions_adddup2(&actions, high + i, i);
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : launch.blocked) sigaddset(&signals, signal);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  if (launch.own_session) {
    flags |= POSIX_SPAWN_SETSID;
  } else if (launch.own_group) {
    flags |= POSIX_SPAWN_SETPGROUP;
  }
  posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

  std::vector<char*> arguments = pointers_to(launch.arguments);
  arguments.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &actions, &attributes, arguments.data(),
                                 environment_with(launch.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return child;
}

std::pair<File, File> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  return {File(ends[0], "a socket"), File(ends[1], "a socket")};
}

Finished run_tool(const std::vector<std::string>& arguments, std::string_view input) {
  const auto memory_file = [] {
    return File(memfd_create("tool", MFD_CLOEXEC), "a tool's stream");
  };
  const std::array streams{memory_file(), memory_file(), memory_file()};
  streams[0].write_at(0, input);
  int status = 0;
  try {
    status = reap(spawn(
        {.arguments = arguments,
         .descriptors = {streams[0].descriptor(), streams[1].descriptor(), streams[2].descriptor()},
         .own_group = true}));
  } catch (const std::system_error& error) {
    return {.complaint = "cannot run " + arguments.front() + ": " + error.code().message()};
  }
  const auto text_in = [](const File& file) {
    lseek(file.descriptor(), 0, SEEK_SET);
    std::string text = file.read_to_end();
    return text.erase(text.find_last_not_of('\n') + 1);
  };
  const std::string err = text_in(streams[2]);
  return {true, status == 0, text_in(streams[1]),
          err.empty() && status != 0 ? arguments.front() + " " + describe_exit(status) : err};
}

int reap(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

std::optional<int> try_reap(pid_t child) {
  int status = 0;
  return waitpid(child, &status, WNOHANG) == 0 ? std::nullopt : std::optional(status);
}

int exit_descriptor(pid_t child) { return static_cast<int>(syscall(SYS_pidfd_open, child, 0)); }

std::string describe_exit(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with code {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace skep::wire
