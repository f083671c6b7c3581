#include "client/drivers.hpp"

namespace skep::client {
namespace {

constexpr auto kPatienceInterval = std::chrono::milliseconds(500);
/// How long the loop is kept for a caller's next call.
constexpr auto kLoan = std::chrono::milliseconds(2);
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

void ThreadDriver::start(Lending lending) {
  lending_ = lending == Lending::yes;
  thread_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    for (stand_by(lock); !stopped_ && !failure_; stand_by(lock)) take_turn(lock, Runner::thread);
  });
}

void ThreadDriver::stop() {
  if (!thread_.joinable()) return;
  publish([this] { lending_ = false; });
  recalled_.notify_one();
  loop_.post([this] {
    publish([this] { stopped_ = true; });
    loop_.stop();
  });
  thread_.join();
  loop_.finish_offloaded();
}

void ThreadDriver::take_turn(std::unique_lock<std::mutex>& lock, Runner runner) {
  runner_ = runner;
  lock.unlock();
  std::exception_ptr failure;
  try {
    loop_.run();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  failure_ = failure;
  runner_ = Runner::nobody;
  ++turns_;
  changed_.notify_all();
}

void ThreadDriver::stand_by(std::unique_lock<std::mutex>& lock) {
  for (std::optional<std::uint64_t> seen;
       runner_ == Runner::caller || (lending_ && seen != turns_);) {
    const bool in_long_turn = std::exchange(seen, turns_) == turns_;
    in_long_turn ? changed_.wait(lock) : void(recalled_.wait_for(lock, kLoan));
  }
}

void ThreadDriver::publish(const wire::Loop::Action& change) {
  {
    const std::lock_guard lock(mutex_);
    change();
    if (runner_ == Runner::caller) loop_.stop();  // It may be the one that waits for this.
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
    if (innermost_patience != nullptr) {
      changed_.wait_for(lock, kPatienceInterval);
    } else if (lending_ && runner_ == Runner::nobody) {
      take_turn(lock, Runner::caller);
    } else {
      if (lending_ && runner_ == Runner::thread) loop_.stop();
      changed_.wait(lock);
    }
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
