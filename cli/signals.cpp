#include "cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "cli/console.hpp"
#include "wire/file.hpp"
#include "wire/loop.hpp"

namespace skep::cli {
namespace {

constexpr timespec kGrace{.tv_sec = 5};

/// Never destroyed, because the thread that waits for signals outlives `main`.
struct SignalState {
  std::mutex mutex;
  std::list<std::function<void(int)>> reactions;
  std::atomic<int> received = 0;
  std::optional<wire::TempFolder> scratch;
};
SignalState& signal_state = *new SignalState;

void await_signals(const sigset_t& signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  std::unique_lock lock(signal_state.mutex);
  signal_state.received = signal;
  if (!signal_state.reactions.empty()) {
    std::thread(signal_state.reactions.back(), signal).detach();
    lock.unlock();
    sigtimedwait(&signals, nullptr, &kGrace);
  } else {
    lock.unlock();
  }
  show_status_line("");
  remove_scratch_folder();
  _exit(128 + signal);
}

}  // namespace

void catch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // Unless under nohup.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(await_signals, signals).detach();
}

std::shared_ptr<void> react_to_signal(std::function<void(int signal)> reaction) {
  std::unique_lock lock(signal_state.mutex);
  const auto place = signal_state.reactions.insert(signal_state.reactions.end(), reaction);
  const int already = signal_state.received;
  lock.unlock();
  auto handle = wire::on_drop([place] {
    const std::lock_guard held(signal_state.mutex);
    signal_state.reactions.erase(place);
  });
  if (already != 0) reaction(already);
  return handle;
}

int signal_received() { return signal_state.received; }

const std::string& scratch_folder(const std::string& parent) {
  const std::lock_guard lock(signal_state.mutex);
  if (!signal_state.scratch) signal_state.scratch.emplace(parent);
  return signal_state.scratch->path();
}

void remove_scratch_folder() {
  const std::lock_guard lock(signal_state.mutex);
  if (signal_state.scratch) wire::remove_tree(signal_state.scratch->path());
}

}  // namespace skep::cli
