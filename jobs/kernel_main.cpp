#include "jobs/kernel_main.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "jobs/call.hpp"
#include "jobs/process_linux.hpp"
#include "wire/file.hpp"

namespace skep::jobs {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Clock::duration kCheckpointInterval = std::chrono::seconds(2);

/// The child's side of the protocol, and a thread that stands by to end everything.
class Supervisor {
 public:
  Supervisor() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, kSaveSignal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    save_requests_ = signalfd(-1, &signals, SFD_CLOEXEC);
    std::thread([this] { stand_by(); }).detach();
  }

  Outcome perform(JobKind& kind, Invocation invocation) {
    cap_is_lack_ = invocation.cap_is_lack;
    memory_cap_ = invocation.memory_cap.value_or(0);
    if (invocation.memory_cap) eventfd_write(wakeup_, 1);
    save_asked_ = checkpoints_ = false;
    auto next_save = Clock::now() + kCheckpointInterval;
    bool answering = false;
    const Line line{.report =
                        [&](const wire::Value& news, std::vector<wire::Bytes> logs) {
                          send(Said{news, std::move(logs)});
                        },
                    .save =
                        [&](std::optional<wire::Content> state) {
                          next_save = Clock::now() + kCheckpointInterval;
                          if (state || answering)
                            send(Saved{std::move(state), std::exchange(answering, false)});
                        },
                    .save_wanted =
                        [&] {
                          checkpoints_ = true;
                          answering = save_asked_.exchange(false) || answering;
                          return answering || Clock::now() >= next_save;
                        }};
    was_told_to_stop();
    Outcome outcome = jobs::perform(kind, std::move(invocation), line);
    memory_cap_ = 0;
    // The processes that the call started may have had the same signal, and stopped half-way.
    if (was_told_to_stop()) return {Verdict::crashed, "it was sent a signal to stop"};
    return outcome;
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
      std::array<pollfd, 3> watched{
          {{kInvocationDescriptor, POLLRDHUP}, {wakeup_, POLLIN}, {save_requests_, POLLIN}}};
      const int events =
          poll(watched.data(), watched.size(), memory_cap_ > 0 ? kMemoryCheckMillis : -1);
      if (watched[0].revents != 0) quit();
      if (eventfd_t count = 0; watched[1].revents != 0) eventfd_read(wakeup_, &count);
      if (signalfd_siginfo request{};
          watched[2].revents != 0 && read(save_requests_, &request, sizeof request) > 0) {
        // A call that never asks about checkpoints would never answer.
        checkpoints_ ? void(save_asked_ = true) : send(Saved{.asked = true});
      }
      if (events == 0) enforce_memory_cap();
    }
  }

  void enforce_memory_cap() {
    const std::int64_t cap = memory_cap_;
    if (cap == 0 || resident_bytes() <= cap) return;
    const std::lock_guard lock(speaking_);
    if (memory_cap_ != cap) return;  // The call has ended meanwhile.
    write(Outcome{cap_is_lack_ ? Verdict::unable : Verdict::crashed,
                  fmt::format("a task needed more than the {} of memory that it could have",
                              wire::format_size(cap))});
    quit();
  }

  wire::File out_{kOutcomeDescriptor, "the link to the device"};
  int wakeup_ = eventfd(0, EFD_CLOEXEC);
  std::string buffer_;
  std::mutex speaking_;
  std::atomic<std::int64_t> memory_cap_ = 0;
  std::atomic<bool> cap_is_lack_ = false;
  int save_requests_ = -1;
  std::atomic<bool> checkpoints_ = false;
  std::atomic<bool> save_asked_ = false;
};

Description describe(const Kinds& kinds) {
  Description description;
  for (const auto& [name, kind] : kinds) description.kinds[name] = 1;
  for (const SharedLibrary& library : own_libraries())
    description.libraries.push_back({library.path});
  return description;
}

}  // namespace

int serve_kinds(const Kinds& kinds, const std::string& build) {
  if (fcntl(kInvocationDescriptor, F_SETFD, FD_CLOEXEC) != 0 ||
      fcntl(kOutcomeDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    fmt::print(stderr, "This is a kernel program, which `skep work` and `skep serve` start.\n");
    return 2;
  }
  become_supervisor();
  // It is never destroyed, so if kind code calls `exit`, the link closes only once the status is
  // set.
  static Supervisor& supervisor = *new Supervisor();
  for (;;) {
    Invocation invocation = supervisor.receive();
    Outcome outcome{Verdict::unable};
    if (invocation.kind.empty()) {
      outcome = {.value = wire::to_value(describe(kinds))};
    } else if (!invocation.build.empty() && invocation.build != build) {
      outcome.failure = "its program has been rebuilt since the job began";
    } else if (const auto kind = kinds.find(invocation.kind); kind != kinds.end()) {
      outcome = supervisor.perform(*kind->second, std::move(invocation));
    } else {
      outcome.failure = fmt::format("it has no kind '{}'", invocation.kind);
    }
    outcome.build = build;
    supervisor.send(outcome);
  }
}

}  // namespace skep::jobs
