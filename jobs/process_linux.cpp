#include "jobs/process_linux.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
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

/// False, with `errno`, if the setting was refused.
bool set_own(const char* setting, std::string_view value) {
  const wire::File file(open(fmt::format("/proc/self/{}", setting).c_str(), O_WRONLY | O_CLOEXEC),
                        setting);
  return file.descriptor() >= 0 && write(file.descriptor(), value.data(), value.size()) > 0;
}

/// Linux shares the processor evenly among sessions, whatever the priorities within them.
void lower_own_session() {
  // It lets only ten such changes a second through, on the whole machine.
  while (!set_own("autogroup", "19") && errno == EAGAIN)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

bool is_the_systems(std::string_view library) {
  if (library.starts_with("/usr/")) library.remove_prefix(std::strlen("/usr"));
  return library.starts_with("/lib/") || library.starts_with("/lib64/");
}

int add_own_library(dl_phdr_info* loaded, std::size_t /*size*/, void* libraries) {
  const std::string_view path = loaded->dlpi_name;
  // The program itself, and the code that Linux lends to it, have no path.
  if (path.find('/') == std::string_view::npos || is_the_systems(path)) return 0;
  SharedLibrary library{std::string(path)};
  for (const auto& segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    library.notes.append(reinterpret_cast<const char*>(loaded->dlpi_addr + segment.p_vaddr),
                         segment.p_memsz);
  }
  static_cast<std::vector<SharedLibrary>*>(libraries)->push_back(std::move(library));
  return 0;
}

}  // namespace

bool tasks_yield() {
  const char* keep = std::getenv("SKEP_KEEP_PRIORITY");
  return keep == nullptr || *keep == '\0';
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void become_supervisor() {
  adopt_orphans();
  // A device that dies while it has this process stopped must not leave it so.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  if (tasks_yield()) setpriority(PRIO_PROCESS, 0, 19);
  if (tasks_yield() && getsid(0) == getpid()) std::thread(lower_own_session).detach();
  set_own("oom_score_adj", "1000");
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

std::vector<std::string> thread_limits(std::int64_t threads) {
  std::vector<std::string> settings;
  for (const char* library : {"OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR"})
    settings.push_back(fmt::format("{}_NUM_THREADS={}", library, threads));
  return settings;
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

std::string own_program() {
  constexpr std::string_view kReplaced = " (deleted)";
  std::string path = std::filesystem::read_symlink("/proc/self/exe");
  if (path.ends_with(kReplaced)) path.resize(path.size() - kReplaced.size());
  return path;
}

std::vector<SharedLibrary> own_libraries() {
  std::vector<SharedLibrary> libraries;
  dl_iterate_phdr(add_own_library, &libraries);
  return libraries;
}

}  // namespace skep::jobs
