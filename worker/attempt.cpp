#include "worker/attempt.hpp"

namespace skep::worker {
namespace {

/// News outlives a holder that vanished by this much.
constexpr wire::Duration kNewsLifetime = std::chrono::days(1);

}  // namespace

client::Capacity capacity_for(const client::Patch& patch, std::vector<client::Presence> online) {
  const auto fit = client::fit_executers(std::move(online), patch.kind, patch.terms.needs);
  client::Capacity capacity{.min_tasks = patch.terms.min_tasks};
  if (fit.empty()) return capacity;
  capacity.slots = 0;
  capacity.devices = std::ssize(fit);
  capacity.task_memory = std::numeric_limits<std::int64_t>::max();
  capacity.shared_files = true;
  for (const client::Presence& device : fit) {
    const client::Abilities& has = device.abilities;
    capacity.slots += has.slots;
    capacity.task_memory = std::min(capacity.task_memory, has.memory / has.slots);
    capacity.shared_files = capacity.shared_files && device.server == patch.run.results;
  }
  return capacity;
}

Attempt::Attempt(const Services& services, client::Patch patch, client::Offer offer,
                 std::optional<std::int64_t> memory_cap, Events events)
    : services_(services),
      patch_(std::move(patch)),
      offer_(std::move(offer)),
      memory_cap_(memory_cap),
      events_(std::move(events)) {
  offer_.stage == client::kSplitStage ? split() : fetch();
}

Attempt::~Attempt() {
  wire::Batch tidy;
  if (pin_) tidy.unpin.push_back(*pin_);
  if (news_) tidy.changes.emplace_back(wire::Remove{patch_.run.job_space(), news_key()});
  if (pin_ || news_) services_.grid.at(patch_.run.results).commit(std::move(tidy));
}

void Attempt::split() {
  const auto with_order = [this](const client::Order& order) {
    step_ = client::list_all(services_.grid.root(), client::read_now(client::kPresenceSpace),
                             [this, order](wire::Expected<client::Entries> online) {
                               if (!online) return finish(jobs::outcome_of(online.error()));
                               const client::Capacity capacity = capacity_for(
                                   patch_, client::bodies_of<client::Presence>(*online));
                               run({patch_.kind, jobs::SplitCall{order, capacity}});
                             });
  };
  const wire::Read read = client::read_key(patch_.run.job_space(), client::kOrderKey);
  step_ =
      services_.grid.at(patch_.run.results).ask(read, [=, this](wire::Expected<wire::Page> page) {
        if (!page) return finish(jobs::outcome_of(page.error()));
        const auto posted = client::bodies_of<client::Posted>(page->entries);
        if (posted.empty()) return finish({client::Verdict::crashed, "the job has no order"});
        with_order(posted.front().order);
      });
}

void Attempt::fetch() {
  inputs_ = services_.blobs.fetch(
      std::move(offer_.task.inputs), [this](wire::Expected<std::vector<wire::Content>> inputs) {
        if (!inputs) return finish(jobs::outcome_of(inputs.error()));
        run({patch_.kind, jobs::ExecuteCall{std::move(offer_.task.args)}, std::move(*inputs)});
      });
}

void Attempt::run(jobs::Invocation invocation) {
  invocation.memory_cap = memory_cap_;
  step_ = services_.runner.run(
      std::move(invocation), {.done = [this](jobs::Outcome outcome) { upload(std::move(outcome)); },
                              .said = [this](const wire::Value& news) { pass_on(news); }});
}

std::string Attempt::news_key() const {
  return "news." + client::task_key(offer_.stage, offer_.index);
}

void Attempt::pass_on(const wire::Value& news) {
  wire::Put put =
      client::put_keyed(patch_.run.job_space(), news_key(),
                        client::News{offer_.stage, offer_.index, services_.grid.name(), news});
  put.fleeting = true;
  put.ttl = kNewsLifetime;
  news_ = services_.grid.at(patch_.run.results)
              .ask(wire::Batch{.changes = {std::move(put)}}, [](const auto& /*it may be lost*/) {});
}

void Attempt::upload(jobs::Outcome outcome) {
  inputs_ = nullptr;
  if (outcome.outputs.empty()) return finish(std::move(outcome));
  std::vector<wire::Content> outputs = std::move(outcome.outputs);
  if (std::ranges::any_of(outputs,
                          [](const auto& output) { return output.size > wire::kInlineBytes; })) {
    pin_ = wire::PinId{services_.grid.loop().random()};
  }
  step_ =
      services_.blobs.store(patch_.run.results, std::move(outputs), pin_.value_or(wire::PinId()),
                            [this, outcome = std::move(outcome)](
                                wire::Expected<std::vector<wire::Piece>> pieces) mutable {
                              pieces ? finish(std::move(outcome), std::move(*pieces))
                                     : finish(jobs::outcome_of(pieces.error()));
                            });
  events_.slot_free();
}

void Attempt::finish(jobs::Outcome outcome, std::vector<wire::Piece> outputs) {
  client::Report report{.verdict = outcome.verdict,
                        .generation = offer_.generation,
                        .result = {.stage = offer_.stage,
                                   .task = offer_.index,
                                   .device = services_.grid.name(),
                                   .value = std::move(outcome.value),
                                   .outputs = std::move(outputs),
                                   .failure = std::move(outcome.failure)}};
  const auto done = std::move(events_.done);
  done(std::move(report), std::exchange(pin_, std::nullopt));
}

}  // namespace skep::worker
