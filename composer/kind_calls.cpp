#include "composer/kind_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "composer/tremble.hpp"

namespace skep::composer {
namespace {

constexpr wire::Duration kLongestCall = std::chrono::minutes(5);

}  // namespace

client::Handle KindCalls::call(jobs::Invocation invocation, std::vector<wire::Piece> inputs,
                               std::function<void(jobs::Outcome)> done) {
  const auto call = calls_.emplace(calls_.end(), loop_);
  call->invocation = std::move(invocation);
  call->done = std::move(done);
  call->inputs = std::move(inputs);
  fetch(*call);
  return wire::on_drop([this, call] {
    calls_.erase(call);
    start_waiting();
  });
}

void KindCalls::fetch(Call& call) {
  call.fetch =
      blobs_.fetch(call.inputs, [this, &call](wire::Expected<std::vector<wire::Content>> data) {
        if (!data) return finish(call, jobs::outcome_of(data.error()));
        call.invocation.inputs = std::move(*data);
        call.fetched = true;
        call.ready = loop_.now();
        start_waiting();
      });
}

void KindCalls::start_waiting() {
  auto running =
      std::ranges::count_if(calls_, [](const Call& call) { return call.watchdog.running(); });
  for (auto call = calls_.begin(); call != calls_.end() && running < kCallsAtOnce; ++call) {
    if (!std::exchange(call->fetched, false)) continue;
    ++running;
    call->started = loop_.now();
    call->run =
        runner_.run(call->invocation,
                    {[this, call](jobs::Outcome outcome) { confirm(*call, std::move(outcome)); }});
    call->watchdog.start(kLongestCall, [this, call] {
      finish(*call, {client::Verdict::crashed,
                     fmt::format("it hung for {}", wire::format_duration(kLongestCall))});
    });
  }
}

void KindCalls::confirm(Call& call, jobs::Outcome outcome) {
  client::dispose(std::exchange(outcome.outputs, {}));
  if (outcome.copied_inputs || call.inputs.empty()) return finish(call, std::move(outcome));
  call.watchdog.stop();
  call.confirmation = blobs_.confirm(call.inputs, call.invocation.inputs,
                                     [this, &call, outcome = std::move(outcome)](bool intact) {
                                       if (!intact) return fetch(call);
                                       finish(call, outcome);
                                     });
  start_waiting();
}

void KindCalls::finish(Call& call, jobs::Outcome outcome) {
  const auto done = std::move(call.done);
  if (call.run) timed_(call.started - call.ready, loop_.now() - call.started);
  call.watchdog.stop();
  call.run = call.fetch = call.confirmation = nullptr;
  start_waiting();
  done(std::move(outcome));
}

}  // namespace skep::composer
