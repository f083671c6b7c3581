#include "jobs/runner.hpp"

namespace skep::jobs {
namespace {

class InlineRunner final : public Runner {
 public:
  InlineRunner(wire::Loop& loop, Kinds kinds, CallTime time)
      : loop_(loop), kinds_(std::move(kinds)), time_(std::move(time)) {}

  std::shared_ptr<void> run(Invocation invocation, Events events) override {
    const auto timer = std::make_shared<wire::Timer>(loop_);
    const wire::Duration time = time_ ? time_(invocation) : wire::Duration::zero();
    timer->start(time, [this, invocation = std::move(invocation), events = std::move(events)] {
      const auto kind = kinds_.find(invocation.kind);
      events.done(kind != kinds_.end() ? perform(*kind->second, invocation, events.said)
                                       : Outcome{Verdict::unable, "it has no such kind"});
    });
    return timer;
  }

 private:
  wire::Loop& loop_;
  Kinds kinds_;
  CallTime time_;
};

}  // namespace

std::unique_ptr<Runner> make_inline_runner(wire::Loop& loop, Kinds kinds, CallTime time) {
  return std::make_unique<InlineRunner>(loop, std::move(kinds), std::move(time));
}

}  // namespace skep::jobs
