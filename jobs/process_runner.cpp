#include <fmt/core.h>

#include <filesystem>
#include <list>

#include "jobs/kernel_process.hpp"

namespace skep::jobs {
namespace {

using namespace std::chrono_literals;

constexpr wire::Duration kIdleLifetime = 10s;
constexpr wire::Duration kBurialInterval = 5ms;

class ProcessRunner final : public Runner {
 public:
  ProcessRunner(wire::AsioLoop& loop, KernelPrograms programs, std::string folder)
      : loop_(loop), programs_(std::move(programs)), folder_(std::move(folder)), burial_(loop) {}

  ~ProcessRunner() override {
    lifetime_.renew();
    for (Kernel& kernel : kernels_) kernel.process.hang_up();  // They end side by side.
  }

  std::shared_ptr<void> run(Invocation invocation, Events events) override {
    std::list<Kernel>::iterator kernel;
    try {
      kernel = take_kernel(invocation.kind);
    } catch (const Unable& lack) {
      const auto timer = std::make_shared<wire::Timer>(loop_);
      timer->start({}, [done = events.done, why = std::string(lack.what())] {
        done({Verdict::unable, why});
      });
      return timer;
    }
    const std::string prefix = kernel->scratch_prefix = fmt::format("{}-", ++calls_);
    invocation.scratch.data = fmt::format("{}/{}", folder_, prefix);
    if (kernel->workshop.empty()) kernel->workshop = fmt::format("{}/workshop-{}", folder_, calls_);
    invocation.workshop.data = kernel->workshop;
    const auto finished = std::make_shared<bool>(false);
    const auto done = [=, this, tell = std::move(events.done)](Outcome outcome) {
      *finished = true;
      // After a failure the process may be in any state, and may have left files.
      outcome.verdict == Verdict::done ? rest(kernel) : retire(kernel);
      tell(std::move(outcome));
    };
    kernel->process.call(invocation, {done, std::move(events.said)});
    return wire::on_drop(lifetime_.bind([=, this] {
      if (!*finished) retire(kernel);
    }));
  }

 private:
  enum class State { busy, idle, ending };

  struct Kernel {
    Kernel(wire::AsioLoop& loop, const std::vector<std::string>& program)
        : command(program), process(loop, program), idle_timer(loop) {}

    std::vector<std::string> command;
    KernelProcess process;
    wire::Timer idle_timer;
    State state = State::busy;
    std::string scratch_prefix;
    std::string workshop;
  };

  std::list<Kernel>::iterator take_kernel(const std::string& kind) {
    const auto program = programs_.find(kind);
    if (program == programs_.end()) throw Unable(fmt::format("it has no kind '{}'", kind));
    for (auto kernel = kernels_.begin(); kernel != kernels_.end(); ++kernel) {
      if (kernel->state == State::idle && kernel->command == program->second &&
          kernel->process.usable()) {
        kernel->state = State::busy;
        kernel->idle_timer.stop();
        return kernel;
      }
    }
    try {
      return kernels_.emplace(kernels_.end(), loop_, program->second);
    } catch (const std::system_error& error) {
      throw Unable(fmt::format("it cannot start {}: {}", program->second.front(), error.what()));
    }
  }

  void rest(std::list<Kernel>::iterator kernel) {
    kernel->state = State::idle;
    kernel->scratch_prefix.clear();
    kernel->idle_timer.start(kIdleLifetime, [this, kernel] { retire(kernel); });
  }

  void retire(std::list<Kernel>::iterator kernel) {
    kernel->state = State::ending;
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
  std::list<Kernel> kernels_;
  std::int64_t calls_ = 0;
  wire::Timer burial_;
  wire::Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Runner> make_process_runner(wire::AsioLoop& loop, KernelPrograms programs,
                                            std::string folder) {
  return std::make_unique<ProcessRunner>(loop, std::move(programs), std::move(folder));
}

}  // namespace skep::jobs
