#include <fmt/core.h>

#include <filesystem>
#include <list>

#include "client/job_tuples.hpp"
#include "jobs/kernel_process.hpp"

namespace skep::jobs {
namespace {

using namespace std::chrono_literals;

constexpr wire::Duration kIdleLifetime = 10s;
constexpr wire::Duration kBurialInterval = 5ms;
constexpr wire::Duration kThrottlePeriod = 100ms;
constexpr wire::Duration kThrottleSlack = 1ms;
constexpr int kMostTurnsOwed = 5;

class ProcessRunner final : public Runner {
 public:
  ProcessRunner(wire::AsioLoop& loop, KernelPrograms programs, std::string folder, Manners manners)
      : loop_(loop),
        programs_(std::move(programs)),
        folder_(std::move(folder)),
        manners_(manners),
        cpu_share_(manners.cpu_share),
        burial_(loop) {}

  ~ProcessRunner() override {
    lifetime_.renew();
    for (Kernel& kernel : kernels_) kernel.process.hang_up();  // They end side by side.
  }

  std::shared_ptr<Call> run(Invocation invocation, Events events) override {
    std::list<Kernel>::iterator kernel;
    try {
      kernel = take_kernel(invocation.kind, invocation.owner);
    } catch (const Unable& lack) {
      return delayed_call(loop_, {}, std::move(events),
                          [why = std::string(lack.what())](const Events& /*tell*/) {
                            return Outcome{Verdict::unable, why};
                          });
    }
    const std::string prefix = kernel->scratch_prefix = fmt::format("{}-", ++calls_);
    invocation.scratch.data = fmt::format("{}/{}", folder_, prefix);
    if (kernel->workshop.empty()) kernel->workshop = fmt::format("{}/workshop-{}", folder_, calls_);
    invocation.workshop.data = kernel->workshop;
    kernel->executes = std::holds_alternative<ExecuteCall>(invocation.call);
    kernel->runs_commands = invocation.kind == client::kCommandKind;
    if (cpu_share_ < 1 && kernel->executes) start_throttling(*kernel);
    const auto call = std::make_shared<RunningCall>();
    call->save = lifetime_.bind([kernel] { kernel->process.ask_to_save(); });
    call->abandon = lifetime_.bind([this, kernel] { retire(kernel); });
    events.done = [this, kernel, running = call.get(),
                   tell = std::move(events.done)](Outcome outcome) {
      running->save = running->abandon = nullptr;
      // After a failure the process may be in any state, and may have left files.
      outcome.verdict == Verdict::done ? rest(kernel) : retire(kernel);
      tell(std::move(outcome));
    };
    kernel->process.call(invocation, std::move(events));
    return call;
  }

  void hold_to(double share) override {
    share = std::min(share, manners_.cpu_share);
    if (!manners_.yields || std::exchange(cpu_share_, share) == share) return;
    for (Kernel& kernel : kernels_) {
      if (kernel.state != State::busy || !kernel.executes) continue;
      if (share < 1) {
        start_throttling(kernel);
      } else {
        stop_throttling(kernel);
      }
    }
  }

 private:
  /// Its two actions are null once the call has ended.
  struct RunningCall final : Call {
    ~RunningCall() override {
      if (abandon) abandon();
    }
    void ask_to_save() override {
      if (save) save();
    }

    std::function<void()> save;
    std::function<void()> abandon;
  };

  enum class State { busy, idle, ending };

  struct Kernel {
    Kernel(wire::AsioLoop& loop, const std::vector<std::string>& program, bool own_session)
        : command(program), process(loop, program, own_session), timer(loop) {}

    std::vector<std::string> command;
    KernelProcess process;
    /// Throttles it while it is busy, and ends it when it has been idle.
    wire::Timer timer;
    State state = State::busy;
    bool executes = false;
    bool throttled = false;
    bool held = false;
    /// How much longer it may run, as of `settled`.
    wire::Duration credit{};
    wire::Instant settled;
    wire::Duration spent{};
    bool runs_commands = false;
    std::string owner;
    std::string scratch_prefix;
    std::string workshop;
  };

  std::list<Kernel>::iterator take_kernel(const std::string& kind, const std::string& owner) {
    const auto program = programs_.find(kind);
    if (program == programs_.end()) throw Unable(fmt::format("it has no kind '{}'", kind));
    auto stale = kernels_.end();
    for (auto kernel = kernels_.begin(); kernel != kernels_.end(); ++kernel) {
      if (kernel->state == State::idle && kernel->command == program->second &&
          kernel->process.usable()) {
        if (kernel->owner != owner) {
          stale = kernel;
          continue;
        }
        kernel->state = State::busy;
        kernel->timer.stop();
        return kernel;
      }
    }
    if (stale != kernels_.end()) retire(stale);
    try {
      const auto kernel = kernels_.emplace(kernels_.end(), loop_, program->second, manners_.yields);
      kernel->owner = owner;
      return kernel;
    } catch (const std::system_error& error) {
      throw Unable(fmt::format("it cannot start {}: {}", program->second.front(), error.what()));
    }
  }

  void start_throttling(Kernel& kernel) {
    settle_credit(kernel);
    kernel.throttled = true;
    throttle(kernel);
  }

  void stop_throttling(Kernel& kernel) {
    if (kernel.throttled) settle_credit(kernel);
    kernel.throttled = kernel.held = false;
    kernel.process.hold(false);
    kernel.timer.stop();
  }

  /// Stops a task that has had its share, and continues it once it has earned another turn. The
  /// debt outlasts the task, so that short ones are held too.
  void throttle(Kernel& kernel) {
    settle_credit(kernel);
    const bool held = kernel.credit <= wire::Duration::zero();
    kernel.process.hold(held);
    kernel.held = held;
    const double seconds = held ? wire::to_seconds(kThrottlePeriod) * (1 - cpu_share_) -
                                      wire::to_seconds(kernel.credit) / cpu_share_
                                : wire::to_seconds(kernel.credit) / (1 - cpu_share_);
    kernel.timer.start(wire::to_duration(seconds) + kThrottleSlack,
                       [this, &kernel] { throttle(kernel); });
  }

  void settle_credit(Kernel& kernel) {
    const wire::Duration passed = loop_.now() - std::exchange(kernel.settled, loop_.now());
    const wire::Duration spent = kernel.process.processor_time();
    wire::Duration used = spent - std::exchange(kernel.spent, spent);
    // A command's time is spent in processes that come and go, so all the time that it is let run
    // counts.
    if (kernel.runs_commands) used = kernel.held ? wire::Duration() : passed;
    if (!kernel.throttled) used = {};
    // A busy kernel makes up for turns that came late or crowded. An idle one saves up no more than
    // one.
    const wire::Duration turn = wire::to_duration(wire::to_seconds(kThrottlePeriod) * cpu_share_);
    const wire::Duration most =
        kernel.throttled ? kMostTurnsOwed * turn : std::max(kernel.credit, turn);
    kernel.credit = std::min(
        kernel.credit + wire::to_duration(wire::to_seconds(passed) * cpu_share_) - used, most);
  }

  void rest(std::list<Kernel>::iterator kernel) {
    kernel->state = State::idle;
    stop_throttling(*kernel);
    kernel->scratch_prefix.clear();
    kernel->timer.start(kIdleLifetime, [this, kernel] { retire(kernel); });
  }

  void retire(std::list<Kernel>::iterator kernel) {
    kernel->state = State::ending;
    kernel->timer.stop();
    kernel->process.hang_up();
    if (!burial_.running()) burial_.start(kBurialInterval, [this] { bury(); });
  }

  void bury() {
    kernels_.remove_if([this](Kernel& kernel) {
      if (kernel.state != State::ending) return false;
      if (!kernel.process.has_ended()) {
        burial_.start(kBurialInterval, [this] { bury(); });
        return false;
      }
      clear_after(kernel);
      return true;
    });
  }

  void clear_after(const Kernel& kernel) {
    const auto clear = [folder = folder_, prefix = kernel.scratch_prefix,
                        workshop = kernel.workshop] {
      wire::remove_tree(workshop);
      if (prefix.empty()) return wire::Ok{};
      for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (entry.path().filename().string().starts_with(prefix)) wire::remove_tree(entry.path());
      }
      return wire::Ok{};
    };
    loop_.offload<wire::Ok>(clear, [](const wire::Expected<wire::Ok>& /*best effort*/) {});
  }

  wire::AsioLoop& loop_;
  KernelPrograms programs_;
  std::string folder_;
  Manners manners_;
  double cpu_share_;
  std::list<Kernel> kernels_;
  std::int64_t calls_ = 0;
  wire::Timer burial_;

  wire::Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Runner> make_process_runner(wire::AsioLoop& loop, KernelPrograms programs,
                                            std::string folder, Manners manners) {
  return std::make_unique<ProcessRunner>(loop, std::move(programs), std::move(folder), manners);
}

}  // namespace skep::jobs
