#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/connection.hpp"
#include "wire/asio_loop.hpp"
#include "wire/manual_loop.hpp"

namespace skep::client {

/// Runs a real loop on a thread of its own, so leases are renewed whatever the caller is doing.
/// Build what lives on the loop before `start`, and destroy it after `stop`.
class ThreadDriver final : public Driver {
 public:
  ~ThreadDriver() override { stop(); }

  wire::AsioLoop& loop() { return loop_; }
  void start();
  /// Lets what has been posted run first.
  void stop();

  void post(wire::Loop::Action action) override { loop_.post(std::move(action)); }
  void publish(const wire::Loop::Action& change) override;
  void wait(const std::function<bool()>& ready, Interruptible interruptible) override;
  void interrupt() override;

 private:
  wire::AsioLoop loop_;
  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool interrupted_ = false;
  std::exception_ptr failure_;
};

/// Runs a simulated loop within each wait, so that a whole grid and its client share one thread.
class ManualDriver final : public Driver {
 public:
  /// A wait that lasts longer than `patience`, in simulated time, throws `Code::unreachable`.
  ManualDriver(wire::ManualLoop& loop, wire::Duration patience)
      : loop_(loop), patience_(patience) {}

  void post(wire::Loop::Action action) override { loop_.post(std::move(action)); }
  void publish(const wire::Loop::Action& change) override { change(); }
  void wait(const std::function<bool()>& ready, Interruptible interruptible) override;
  void interrupt() override { interrupted_ = true; }

 private:
  wire::ManualLoop& loop_;
  wire::Duration patience_;
  bool interrupted_ = false;
};

}  // namespace skep::client
