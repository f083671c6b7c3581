#include "jobs/kernel_process.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "wire/process.hpp"

namespace skep::jobs {
namespace {

constexpr wire::Duration kPatience = std::chrono::seconds(2);

}  // namespace

KernelProcess::KernelProcess(wire::AsioLoop& loop, const std::vector<std::string>& command,
                             bool own_session)
    : loop_(loop) {
  auto [invocations, child_in] = wire::socket_pair();
  auto [outcomes, child_out] = wire::socket_pair();
  static_assert(kInvocationDescriptor == 3 && kOutcomeDescriptor == 4);
  process_ = wire::spawn(
      {.arguments = command,
       // A process serves one slot. Libraries read these as they load, before `main`.
       .environment = thread_limits(1),
       .descriptors = {-1, -1, STDERR_FILENO, child_in.descriptor(), child_out.descriptor()},
       .own_group = true,
       .own_session = own_session,
       .blocked = {kSaveSignal}});
  invocations_ = std::move(invocations);
  outcomes_ = std::move(outcomes);
  reading_ =
      loop_.watch(outcomes_.descriptor(), wire::AsioLoop::Ready::to_read, [this] { read_some(); });
}

KernelProcess::~KernelProcess() {
  hang_up();
  while (!has_ended()) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

void KernelProcess::call(const Invocation& invocation, Runner::Events events) {
  events_ = std::move(events);
  outgoing_ = frame_of(wire::to_value(invocation));
  sent_ = 0;
  write_some();
}

void KernelProcess::write_some() {
  const ssize_t size = send(invocations_.descriptor(), outgoing_.data() + sent_,
                            outgoing_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (size >= 0) {
    sent_ += static_cast<std::size_t>(size);
  } else if (errno != EAGAIN && errno != EINTR) {
    sent_ = outgoing_.size();  // It has died, which the reading side will report.
  }
  if (sent_ == outgoing_.size()) {
    std::string().swap(outgoing_);
    sent_ = 0;
    writing_ = nullptr;
  } else if (!writing_) {
    writing_ = loop_.watch(invocations_.descriptor(), wire::AsioLoop::Ready::to_write,
                           [this] { write_some(); });
  }
}

void KernelProcess::read_some() {
  std::array<char, 64 << 10> chunk;
  const ssize_t size = recv(outcomes_.descriptor(), chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
  Outcome outcome{Verdict::crashed};
  try {
    if (size > 0) received_.append(chunk.data(), static_cast<std::size_t>(size));
    while (const auto frame = take_frame(received_)) {
      auto message = wire::from_value<KernelMessage>(*frame);
      if (auto* last = std::get_if<Outcome>(&message)) {
        if (const auto done = std::exchange(events_, {}).done) done(std::move(*last));
        return;
      }
      if (auto* saved = std::get_if<Saved>(&message); saved != nullptr && events_.saved)
        std::function{events_.saved}(std::move(*saved));  // A copy: it may hang up.
      if (const auto* said = std::get_if<Said>(&message); said != nullptr && events_.said)
        events_.said(*said);
    }
    if (size > 0) return;
    outcome.failure = "its process " + wire::describe_exit(finish_off());
  } catch (const wire::BadInput& cause) {
    outcome.failure = std::string("its process sent nonsense: ") + cause.what();
  }
  const auto done = events_.done;
  hang_up();
  if (done) done(std::move(outcome));
}

void KernelProcess::ask_to_save() const {
  if (usable()) kill(process_, kSaveSignal);
}

void KernelProcess::hold(bool held) {
  if (process_ != 0 && std::exchange(held_, held) != held)
    kill(-process_, held ? SIGSTOP : SIGCONT);
}

void KernelProcess::hang_up() {
  if (!usable()) return;
  hold(false);
  reading_ = writing_ = nullptr;
  events_ = {};
  invocations_ = {};
  outcomes_ = {};
  patience_ends_ = loop_.now() + kPatience;
}

bool KernelProcess::has_ended() {
  if (process_ == 0) return true;
  // It is left unreaped for now, so that its id cannot pass to another group.
  siginfo_t ended{};
  waitid(P_PID, static_cast<id_t>(process_), &ended, WEXITED | WNOHANG | WNOWAIT);
  if (ended.si_pid == 0 && loop_.now() < patience_ends_) return false;
  finish_off();
  return true;
}

int KernelProcess::finish_off() {
  kill(-process_, SIGKILL);
  return wire::reap(std::exchange(process_, 0));
}

}  // namespace skep::jobs
