#include "client/drivers.hpp"

namespace skep::client {
namespace {

constexpr auto kPatienceInterval = std::chrono::milliseconds(500);
thread_local const ThreadDriver::Patience* innermost_patience = nullptr;

thread_local std::optional<std::chrono::steady_clock::time_point> waiting_since;

void throw_if_interrupted(bool& interrupted, Interruptible interruptible) {
  if (interruptible == Interruptible::yes && std::exchange(interrupted, false)) {
    throw wire::Error(wire::Code::interrupted, "interrupted");
  }
}

}  // namespace

ThreadDriver::Patience::Patience(std::function<bool()> over)
    : over_(std::move(over)), outer_(std::exchange(innermost_patience, this)) {}

ThreadDriver::Patience::Patience(wire::Duration longest)
    : Patience([longest] {
        return waiting_since && std::chrono::steady_clock::now() - *waiting_since > longest;
      }) {}

ThreadDriver::Patience::~Patience() { innermost_patience = outer_; }

bool ThreadDriver::Patience::is_over() {
  for (const Patience* next = innermost_patience; next != nullptr; next = next->outer_) {
    if (next->over_()) return true;
  }
  return false;
}

void ThreadDriver::start() {
  thread_ = std::thread([this] {
    try {
      loop_.run();
    } catch (...) {
      publish([this, failure = std::current_exception()] { failure_ = failure; });
    }
  });
}

void ThreadDriver::stop() {
  if (!thread_.joinable()) return;
  loop_.post([this] { loop_.stop(); });
  thread_.join();
  loop_.finish_offloaded();
}

void ThreadDriver::publish(const wire::Loop::Action& change) {
  {
    const std::lock_guard lock(mutex_);
    change();
  }
  changed_.notify_all();
}

void ThreadDriver::wait(const std::function<bool()>& ready, Interruptible interruptible) {
  Handle timing;
  if (innermost_patience != nullptr) {
    waiting_since = std::chrono::steady_clock::now();
    timing = wire::on_drop([] { waiting_since.reset(); });
  }
  std::unique_lock lock(mutex_);
  for (;;) {
    throw_if_interrupted(interrupted_, interruptible);
    if (ready()) return;
    if (failure_) std::rethrow_exception(failure_);
    if (Patience::is_over()) throw wire::Error(wire::Code::interrupted, "interrupted");
    innermost_patience != nullptr ? void(changed_.wait_for(lock, kPatienceInterval))
                                  : changed_.wait(lock);
  }
}

void ThreadDriver::interrupt() {
  publish([this] { interrupted_ = true; });
}

void ManualDriver::wait(const std::function<bool()>& ready, Interruptible interruptible) {
  const auto over = [&] {
    throw_if_interrupted(interrupted_, interruptible);
    return ready();
  };
  if (!loop_.run_until(over, patience_)) {
    throw wire::Error(wire::Code::unreachable, "the simulated grid did not answer in time");
  }
}

}  // namespace skep::client
