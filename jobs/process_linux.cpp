#include "jobs/process_linux.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <malloc.h>
#include <sys/mman.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <thread>
#include "wire/file.hpp"

namespace skep::jobs {
namespace {

std::atomic<bool> told_to_stop = false;

void note_stop(int /*signal*/, siginfo_t* sender, void* /*context*/) {
  const int before = errno;
  if (sender->si_pid == 0 || getpgid(sender->si_pid) != getpgrp()) told_to_stop = true;
  errno = before;
}

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  std::int64_t resident_pages = 0;
};

std::optional<Process> examine(pid_t id) {
  std::array<char, 1024> text{};
  const int descriptor = open(fmt::format("/proc/{}/stat", id).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  const ssize_t size = read(descriptor, text.data(), text.size() - 1);
  close(descriptor);
  // The fields follow the program's name, which is in parentheses and may hold anything.
  const char* fields = size > 0 ? std::strrchr(text.data(), ')') : nullptr;
  Process process{.id = id};
  char state = 0;
  long long pages = 0;
  constexpr const char* kLayout =
      ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lld";
  if (fields == nullptr || std::sscanf(fields, kLayout, &state, &process.parent, &pages) != 3) {
    return std::nullopt;
  }
  process.resident_pages = pages;
  return process;
}

std::vector<Process> descendants() {
  std::multimap<pid_t, Process> by_parent;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc"), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const pid_t id = std::atoi(entry->d_name);
    if (const auto process = id > 0 ? examine(id) : std::nullopt) {
      by_parent.emplace(process->parent, *process);
    }
  }
  std::vector<Process> found;
  const auto add_children = [&](pid_t parent) {
    while (const auto child = by_parent.extract(parent)) found.push_back(child.mapped());
  };
  add_children(getpid());
  for (std::size_t i = 0; i < found.size(); ++i) add_children(found[i].id);  // NOLINT: it grows.
  return found;
}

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
  posix_spawnattr_setflags(&attributes,
                           static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (launch.own_group ? POSIX_SPAWN_SETPGROUP : 0)));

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

Finished run_tool(const std::vector<std::string>& arguments, std::string_view input) {
  const auto memory_file = [] {
    return wire::File(memfd_create("tool", MFD_CLOEXEC), "a tool's stream");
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
  const auto text_in = [](const wire::File& file) {
    lseek(file.descriptor(), 0, SEEK_SET);
    std::string text = file.read_to_end();
    return text.erase(text.find_last_not_of('\n') + 1);
  };
  const std::string err = text_in(streams[2]);
  return {status == 0, text_in(streams[1]),
          err.empty() ? arguments.front() + " " + describe_exit(status) : err};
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

void become_supervisor() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A device that dies while it has this process stopped must not leave it so.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  // Tests on a loaded machine set this, or their tasks would starve.
  const char* keep = std::getenv("SKEP_KEEP_PRIORITY");
  if (keep == nullptr || *keep == '\0') setpriority(PRIO_PROCESS, 0, 19);
  constexpr int kProcess = 1;
  constexpr int kLowestBestEffort = 2 << 13 | 7;
  syscall(SYS_ioprio_set, kProcess, 0, kLowestBestEffort);

  // A command that signals its whole group must not take its supervisor along.
  struct sigaction noting {};
  noting.sa_sigaction = note_stop;
  noting.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int polite : {SIGHUP, SIGINT, SIGTERM}) sigaction(polite, &noting, nullptr);
  for (const int ignored : {SIGPIPE, SIGTTOU}) std::signal(ignored, SIG_IGN);
  // A command that opened the terminal would be stopped there for ever.
  if (const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC); terminal >= 0) {
    ioctl(terminal, TIOCNOTTY);
    close(terminal);
  }
}

bool was_told_to_stop() { return told_to_stop.exchange(false); }

void end_descendants() {
  // Orphans become this process's children, so once it has no child it has no descendant.
  for (;;) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (reaped < 0) return;
    bool reachable = false;
    for (const Process& process : descendants()) {
      reachable = kill(process.id, SIGKILL) == 0 || reachable;
    }
    if (!reachable) return;  // What is left runs as another user.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::int64_t resident_bytes() {
  std::int64_t pages = examine(getpid()).value_or(Process()).resident_pages;
  for (const Process& process : descendants()) pages += process.resident_pages;
  return pages * sysconf(_SC_PAGESIZE);
}

wire::Duration processor_time(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (process == 0 || clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0)
    return {};
  return std::chrono::seconds(time.tv_sec) + wire::Duration(time.tv_nsec / 1000);
}

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

void allow_many_connections() {
  constexpr rlim_t kDescriptors = 1 << 16;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kDescriptors));
  setrlimit(RLIMIT_NOFILE, &limit);
}

void give_back_memory() { malloc_trim(0); }

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace skep::jobs
