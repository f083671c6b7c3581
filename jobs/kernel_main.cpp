#include "jobs/kernel_main.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "jobs/call.hpp"
#include "jobs/process_linux.hpp"
#include "wire/file.hpp"

namespace skep::jobs {
namespace {

/// The child's side of the protocol, and a thread that stands by to end everything.
class Supervisor {
 public:
  Supervisor() {
    std::thread([this] { stand_by(); }).detach();
  }

  Invocation receive() {
    for (std::array<char, 64 << 10> chunk;;) {
      if (const auto message = take_frame(buffer_)) return wire::from_value<Invocation>(*message);
      const ssize_t size = read(kInvocationDescriptor, chunk.data(), chunk.size());
      if (size > 0) {
        buffer_.append(chunk.data(), static_cast<std::size_t>(size));
      } else if (size == 0 || errno != EINTR) {
        quit();
      }
    }
  }

  void send(const KernelMessage& message) {
    const std::lock_guard lock(speaking_);
    write(message);
  }

  void set_memory_cap(std::optional<std::int64_t> bytes) {
    if (memory_cap_.exchange(bytes.value_or(0)) == 0 && bytes) eventfd_write(wakeup_, 1);
  }

 private:
  static constexpr int kMemoryCheckMillis = 100;

  void write(const KernelMessage& message) {
    try {
      out_.write(frame_of(wire::to_value(message)));
    } catch (const wire::Error&) {
      quit();
    }
  }

  [[noreturn]] static void quit() {
    end_descendants();
    _exit(0);
  }

  void stand_by() {
    for (;;) {
      const std::int64_t cap = memory_cap_;
      std::array<pollfd, 2> watched{{{kInvocationDescriptor, POLLRDHUP}, {wakeup_, POLLIN}}};
      poll(watched.data(), watched.size(), cap > 0 ? kMemoryCheckMillis : -1);
      if (watched[0].revents != 0) quit();
      if (eventfd_t count = 0; watched[1].revents != 0) eventfd_read(wakeup_, &count);
      if (cap > 0 && resident_bytes() > cap) {
        const std::lock_guard lock(speaking_);
        if (memory_cap_ == cap) {
          write(Outcome{
              .verdict = Verdict::crashed,
              .failure = fmt::format("it used more than {} of memory", wire::format_size(cap))});
          quit();
        }
      }
    }
  }

  wire::File out_{kOutcomeDescriptor, "the link to the device"};
  int wakeup_ = eventfd(0, EFD_CLOEXEC);
  std::string buffer_;
  std::mutex speaking_;
  std::atomic<std::int64_t> memory_cap_ = 0;
};

}  // namespace

int serve_kinds(const Kinds& kinds) {
  if (fcntl(kInvocationDescriptor, F_SETFD, FD_CLOEXEC) != 0 ||
      fcntl(kOutcomeDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    fmt::print(stderr, "This program is started by `skep work` and `skep serve`, not by hand.\n");
    return 2;
  }
  become_supervisor();
  static Supervisor supervisor;
  for (;;) {
    Invocation invocation = supervisor.receive();
    const auto kind = kinds.find(invocation.kind);
    if (kind == kinds.end()) {
      supervisor.send(
          Outcome{Verdict::unable, fmt::format("it has no kind '{}'", invocation.kind)});
      continue;
    }
    supervisor.set_memory_cap(invocation.memory_cap);
    Outcome outcome = perform(*kind->second, std::move(invocation),
                              [](const wire::Value& news) { supervisor.send(Said{news}); });
    supervisor.set_memory_cap(std::nullopt);
    supervisor.send(std::move(outcome));
  }
}

}  // namespace skep::jobs
