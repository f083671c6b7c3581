#include "client/drivers.hpp"

namespace skep::client {
namespace {

void throw_if_interrupted(bool& interrupted, Interruptible interruptible) {
  if (interruptible == Interruptible::yes && std::exchange(interrupted, false)) {
    throw wire::Error(wire::Code::interrupted, "interrupted");
  }
}

}  // namespace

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
  std::unique_lock lock(mutex_);
  for (;; changed_.wait(lock)) {
    throw_if_interrupted(interrupted_, interruptible);
    if (ready()) return;
    if (failure_) std::rethrow_exception(failure_);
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
