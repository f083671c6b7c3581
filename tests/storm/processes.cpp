#include "tests/storm/processes.hpp"

#include "client/job_tuples.hpp"
#include "jobs/custom.hpp"
#include "tests/storm/errands.hpp"

namespace skep::storm {

struct Processes::Running final : Call {
  void ask_to_save() override { call->ask_to_save(); }

  std::shared_ptr<Call> call;
  Events events;
  bool ended = false;
};

std::shared_ptr<jobs::Runner::Call> Processes::run(jobs::Invocation invocation, Events events) {
  if (invocation.kind == kSumKind) {
    bool timed = false;
    if (auto* call = std::get_if<jobs::ExecuteCall>(&invocation.call)) {
      auto task = wire::from_value<jobs::custom::Call>(call->args);
      timed = task.phase == jobs::custom::Phase::execute;
      task.args = with_term(task.args, traits_.newer_build ? kNewerTerm : 1);
      call->args = wire::to_value(task);
    }
    events.done = [timed, done = std::move(events.done),
                   build = build_name(traits_)](jobs::Outcome outcome) {
      outcome.build = build;
      // The library times its tasks on the real clock, and a seed has to replay.
      if (timed && outcome.verdict == client::Verdict::done)
        outcome.value = wire::to_value(
            jobs::custom::Ran{wire::from_value<jobs::custom::Ran>(outcome.value).tasks, 1e-4});
      done(std::move(outcome));
    };
  }
  if (invocation.kind != client::kCommandKind ||
      !std::holds_alternative<jobs::ExecuteCall>(invocation.call))
    return sound_->run(std::move(invocation), std::move(events));
  if (traits_.broken) {
    return jobs::delayed_call(loop_, 20ms, std::move(events), [](const Events& /*tell*/) {
      return jobs::Outcome{.failure = "exited with code 1"};
    });
  }
  const auto running = std::make_shared<Running>();
  events.done = [done = std::move(events.done), &ended = running->ended](jobs::Outcome outcome) {
    ended = true;
    done(std::move(outcome));
  };
  running->events = events;
  running->call = sound_->run(std::move(invocation), std::move(events));
  commands_.remove_if([](const std::weak_ptr<Running>& command) { return command.expired(); });
  commands_.push_back(running);
  return running;
}

void Processes::signal_all() {
  for (const std::weak_ptr<Running>& command : commands_) {
    const std::shared_ptr<Running> running = command.lock();
    if (!running || running->ended) continue;
    running->call = jobs::delayed_call(loop_, {}, running->events, [](const Events& /*tell*/) {
      return jobs::Outcome{.value = -1};
    });
  }
}

}  // namespace skep::storm
