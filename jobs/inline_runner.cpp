#include "jobs/runner.hpp"

namespace skep::jobs {
namespace {

class DelayedCall final : public Runner::Call {
 public:
  DelayedCall(wire::Loop& loop, wire::Duration delay, Runner::Events events,
              std::function<Outcome(const Runner::Events&)> action)
      : events_(std::move(events)), end_(loop), answer_(loop) {
    end_.start(delay,
               [events = events_, action = std::move(action)] { events.done(action(events)); });
  }

  void ask_to_save() override {
    answer_.start({}, [saved = events_.saved] { saved({.asked = true}); });
  }

 private:
  Runner::Events events_;
  wire::Timer end_;
  wire::Timer answer_;
};

class InlineRunner final : public Runner {
 public:
  InlineRunner(wire::Loop& loop, Kinds kinds, CallTime time)
      : loop_(loop), kinds_(std::move(kinds)), time_(std::move(time)) {}

  std::shared_ptr<Call> run(Invocation invocation, Events events) override {
    const wire::Duration time = time_ ? time_(invocation) : wire::Duration::zero();
    return delayed_call(
        loop_, time, std::move(events),
        [this, invocation = std::move(invocation)](const Events& tell) {
          const auto kind = kinds_.find(invocation.kind);
          if (kind == kinds_.end()) return Outcome{Verdict::unable, "it has no such kind"};
          const auto save = [&](std::optional<wire::Content> state) {
            if (tell.saved) tell.saved({std::move(state)});
          };
          const auto report = [&](const wire::Value& news, std::vector<wire::Bytes> logs) {
            if (tell.said) tell.said({news, std::move(logs)});
          };
          return perform(*kind->second, invocation, {report, save, [] { return true; }});
        });
  }

 private:
  wire::Loop& loop_;
  Kinds kinds_;
  CallTime time_;
};

}  // namespace

std::shared_ptr<Runner::Call> delayed_call(wire::Loop& loop, wire::Duration delay,
                                           Runner::Events events,
                                           std::function<Outcome(const Runner::Events&)> action) {
  return std::make_shared<DelayedCall>(loop, delay, std::move(events), std::move(action));
}

std::unique_ptr<Runner> make_inline_runner(wire::Loop& loop, Kinds kinds, CallTime time) {
  return std::make_unique<InlineRunner>(loop, std::move(kinds), std::move(time));
}

}  // namespace skep::jobs
