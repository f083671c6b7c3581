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
  /// While this lasts, a wait on the thread that made it throws `Code::interrupted` once `over` is
  /// true, even one that is not interruptible. That is asked after each change, and twice a second.
  class Patience {
   public:
    explicit Patience(std::function<bool()> over);
    /// It is over once any one wait has lasted this long.
    explicit Patience(wire::Duration longest);
    Patience(const Patience&) = delete;
    Patience& operator=(const Patience&) = delete;
    ~Patience();

    /// This one, or any other that the thread has.
    static bool is_over();

   private:
    std::function<bool()> over_;
    const Patience* outer_;
  };

  /// Whether a caller that would only wait runs the loop instead, which saves three wake-ups a
  /// call. The thread takes over again a few milliseconds after the last call.
  enum class Lending { no, yes };

  ~ThreadDriver() override { stop(); }

  wire::AsioLoop& loop() { return loop_; }
  void start(Lending lending = Lending::no);
  /// Lets what has been posted run first.
  void stop();

  void post(wire::Loop::Action action) override { loop_.post(std::move(action)); }
  void publish(const wire::Loop::Action& change) override;
  void wait(const std::function<bool()>& ready, Interruptible interruptible) override;
  void interrupt() override;

 private:
  enum class Runner { nobody, thread, caller };

  /// Runs the loop, without the lock, until something stops it.
  void take_turn(std::unique_lock<std::mutex>& lock, Runner runner);
  /// Returns once callers have left the loop alone for a while.
  void stand_by(std::unique_lock<std::mutex>& lock);

  wire::AsioLoop loop_;
  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable recalled_;
  Runner runner_ = Runner::nobody;
  std::uint64_t turns_ = 0;
  bool lending_ = false;
  bool stopped_ = false;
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
