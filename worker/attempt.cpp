#include "worker/attempt.hpp"
#include <fmt/core.h>
#include "client/capacity.hpp"

namespace skep::worker {
namespace {

/// They go to the kernel in one message.
constexpr std::int64_t kMostBytesInPlace = 1 << 30;
/// How long a task that is asked for its state has to answer.
constexpr wire::Duration kPatienceForCheckpoint = std::chrono::seconds(3);
/// At a shutdown a command may get its signal, and end, just before its device gets one. So its
/// result is held back for a tenth of the time that it ran, up to this.
constexpr wire::Duration kLongestProbation = std::chrono::milliseconds(50);

}  // namespace

client::Handle fetch_inputs(const Attempt::Services& services, std::vector<wire::Piece> inputs,
                            Urgency urgency, wire::Done<std::vector<wire::Content>> done) {
  const auto fetch = urgency == Urgency::now ? &client::Blobs::fetch : &client::Blobs::prefetch;
  const bool remote = std::ranges::any_of(inputs, [&](const wire::Piece& piece) {
    return piece.blob && piece.blob->server != services.blobs.local_server();
  });
  if (!remote) return (services.blobs.*fetch)(std::move(inputs), std::move(done), {});
  const auto moved = std::make_shared<std::int64_t>(0);
  const auto timed = [services, moved, start = services.grid.loop().now(),
                      done = std::move(done)](wire::Expected<std::vector<wire::Content>> contents) {
    if (contents)
      services.history.fetched(*moved, wire::to_seconds(services.grid.loop().now() - start));
    done(std::move(contents));
  };
  return (services.blobs.*fetch)(std::move(inputs), timed,
                                 [moved](std::int64_t bytes) { *moved += bytes; });
}

Attempt::Attempt(const Services& services, std::shared_ptr<const client::Patch> patch,
                 client::Offer offer, const Conditions& conditions, Events events)
    : services_(services),
      patch_(std::move(patch)),
      offer_(std::move(offer)),
      conditions_(conditions),
      events_(std::move(events)),
      probation_(services.grid.loop()),
      patience_(services.grid.loop()),
      watchdog_(services.grid.loop()) {
  if (offer_.stage == client::kSplitStage) {
    split();
    return;
  }
  if (!services_.grid.root().welcome().guest && conditions_.claim != wire::ClaimId::none) {
    checkpoints_ = std::make_unique<Checkpoints>(
        services_.grid, services_.blobs, patch_->run,
        client::Checkpoint{offer_.stage, offer_.index, conditions_.claim});
  }
  if (checkpoints_ && conditions_.resumable) {
    checkpoints_->load([this](std::optional<wire::Piece> saved) {
      checkpoint_ = std::move(saved);
      collect_letters();
    });
  } else {
    collect_letters();
  }
}

Attempt::~Attempt() {
  client::dispose(outcome_.outputs);
  if (pin_) services_.grid.at(patch_->run.results).commit({.unpin = {*pin_}});
}

void Attempt::split() {
  // A fresh offer brings all that is needed, which saves two round trips.
  if (auto given =
          wire::attempt([&] { return wire::from_value<jobs::SplitCall>(offer_.task.args); });
      given && !given->capacity.crew.empty()) {
    return run({patch_->kind, std::move(*given)});
  }
  const auto with_order = [this](const client::Order& order) {
    step_ = client::list_all(services_.grid.root(), client::read_now(client::kPresenceSpace),
                             [this, order](wire::Expected<client::Entries> online) {
                               if (!online) return finish(jobs::outcome_of(online.error()));
                               const client::Capacity capacity = client::capacity_for(
                                   *patch_, client::bodies_of<client::Presence>(*online));
                               run({patch_->kind, jobs::SplitCall{order, capacity}});
                             });
  };
  const wire::Read read = client::read_key(patch_->run.job_space(), client::kOrderKey);
  step_ =
      services_.grid.at(patch_->run.results).ask(read, [=, this](wire::Expected<wire::Page> page) {
        if (!page) return finish(jobs::outcome_of(page.error()));
        const auto posted = client::bodies_of<client::Posted>(page->entries);
        if (posted.empty()) return finish({client::Verdict::crashed, "the job has no order"});
        with_order(posted.front().order);
      });
}

void Attempt::collect_letters() {
  client::Task& task = offer_.task;
  if (task.boxes.empty()) {
    // Then the task has been done elsewhere, and this report will be passed over.
    if (std::ssize(letters_) != task.letters) {
      return watchdog_.start({}, [this] {
        finish({client::Verdict::crashed, "its letters are gone"});
      });
    }
    std::ranges::sort(letters_, {}, &client::Letter::rank);
    std::int64_t in_place = 0;
    for (const client::Letter& letter : letters_) in_place += std::ssize(letter.data.bytes.data);
    if (in_place > kMostBytesInPlace) {
      return watchdog_.start({}, [this] {
        finish({client::Verdict::bad_input,
                "its small results come to over 1 GiB; split it into fewer tasks"});
      });
    }
    for (client::Letter& letter : std::exchange(letters_, {}))
      task.inputs.push_back(std::move(letter.data));
    return fetch();
  }
  const client::Run& run = patch_->origin ? *patch_->origin : patch_->run;
  const wire::Read read =
      client::read_now(run.job_space(), client::every<client::Letter>(task.boxes.back()));
  task.boxes.pop_back();
  step_ = client::list_all(services_.grid.at(run.results), read,
                           [this](wire::Expected<client::Entries> entries) {
                             if (!entries) return finish(jobs::outcome_of(entries.error()));
                             std::ranges::move(client::bodies_of<client::Letter>(*entries),
                                               std::back_inserter(letters_));
                             collect_letters();
                           });
}

void Attempt::expect_sign_of_life() {
  const std::optional<wire::Duration>& asked = patch_->terms.task_timeout;
  if (!asked && client::is_built_in(patch_->kind)) return;
  const wire::Duration limit = asked.value_or(client::kUsualTaskTimeout);
  const bool bundle = offer_.task.bundle;
  watchdog_.start(bundle ? std::min(limit, client::kPatienceForBundle) : limit, [=, this] {
    inputs_ = call_ = nullptr;
    finish({client::Verdict::crashed,
            bundle ? "a bundle took long, so its tasks will run one by one"
                   : fmt::format(
                         "it hung: it neither ended nor saved a checkpoint for {} (--task-timeout)",
                         wire::format_duration(limit))});
  });
}

void Attempt::fetch() {
  pieces_ = std::move(offer_.task.inputs);
  if (checkpoint_) pieces_.push_back(*checkpoint_);
  inputs_ = fetch_inputs(
      services_, pieces_, Urgency::now, [this](wire::Expected<std::vector<wire::Content>> fetched) {
        if (!fetched) return on_failed_transfer(fetched.error());
        contents_ = *fetched;
        jobs::Invocation invocation{patch_->kind, jobs::ExecuteCall{std::move(offer_.task.args)},
                                    std::move(*fetched)};
        if (checkpoint_) {
          invocation.checkpoint = std::move(invocation.inputs.back());
          invocation.inputs.pop_back();
        }
        run(std::move(invocation));
      });
}

void Attempt::run(jobs::Invocation invocation) {
  running_since_ = services_.grid.loop().now();
  expect_sign_of_life();
  // What a user's code leaves in its process must not reach another job.
  if (!client::is_built_in(patch_->kind))
    invocation.owner = patch_->origin.value_or(patch_->run).key();
  // Whichever build splits the job is the job's.
  if (offer_.stage != client::kSplitStage) invocation.build = patch_->terms.needs.build;
  invocation.memory_cap = conditions_.memory_cap;
  invocation.cap_is_lack = !offer_.alone;
  invocation.slots = conditions_.slots;
  call_ = services_.runner.run(
      std::move(invocation), {.done = [this](jobs::Outcome outcome) { on_end(std::move(outcome)); },
                              .said = [this](const jobs::Said& said) { pass_on(said); },
                              .saved = [this](jobs::Saved saved) { on_saved(std::move(saved)); }});
}

void Attempt::on_saved(jobs::Saved saved) {
  if (saved.state) expect_sign_of_life();
  // A state that comes of damaged inputs must not outlive this attempt.
  const auto intact = [this] {
    std::ranges::for_each(contents_, &wire::Content::require_unchanged);
    return wire::Ok{};
  };
  if (saved.state && checkpoints_ && wire::attempt(intact)) {
    checkpoints_->save(std::move(*saved.state));
  } else if (saved.state) {
    client::dispose({*saved.state});
  }
  if (saved.asked && patience_.running()) patience_.start({}, [this] { stop_and_save(); });
}

void Attempt::suspend() {
  if (computed_ || patience_.running()) return;
  const bool saves = call_ && checkpoints_;
  if (saves) call_->ask_to_save();
  patience_.start(saves ? kPatienceForCheckpoint : wire::Duration::zero(),
                  [this] { stop_and_save(); });
}

void Attempt::disown() {
  disowned_ = true;
  if (!probation_.running()) return suspend();
  step_ = nullptr;
  probation_.start({}, [this] { stop_and_save(); });
}

bool Attempt::redirect(std::shared_ptr<const client::Patch> patch) {
  if (!call_ || computed_) return false;
  patch_ = std::move(patch);
  // Until it has a claim there, its checkpoints cannot be put in order with another attempt's.
  checkpoints_ = nullptr;
  news_ = nullptr;
  return true;
}

void Attempt::go_on_under(wire::ClaimId claim) {
  if (!call_ || computed_ || services_.grid.root().welcome().guest) return;
  if (checkpoints_) return checkpoints_->go_on_under(claim);
  checkpoints_ =
      std::make_unique<Checkpoints>(services_.grid, services_.blobs, patch_->run,
                                    client::Checkpoint{offer_.stage, offer_.index, claim});
}

void Attempt::stop_and_save() {
  watchdog_.stop();
  probation_.stop();
  computed_ = true;
  if (!call_) checkpoints_ = nullptr;  // It may still be loading.
  step_ = inputs_ = call_ = nullptr;
  events_.slot_free();
  const auto suspended = events_.suspended;
  checkpoints_ ? checkpoints_->when_saved(suspended) : suspended();
}

void Attempt::pass_on(const jobs::Said& said) {
  if (services_.grid.root().welcome().guest) return;
  if (!news_)
    news_ = std::make_unique<TaskNews>(services_.grid, services_.blobs, patch_->run, offer_);
  news_->pass_on(said);
}

void Attempt::on_end(jobs::Outcome outcome) {
  outcome_ = std::move(outcome);
  if (disowned_) return patience_.start({}, [this] { stop_and_save(); });
  watchdog_.stop();
  patience_.stop();
  computed_ = true;
  const wire::Instant now = services_.grid.loop().now();
  if (outcome_.verdict == client::Verdict::done && offer_.stage != client::kSplitStage) {
    seconds_ = wire::to_seconds(now - running_since_);
    work_ = seconds_ * services_.history.known().speed_at(patch_->kind);
    services_.history.computed(patch_->kind, checkpoint_ ? 0 : offer_.work, seconds_, now);
  }
  const wire::Duration probation = std::min((now - running_since_) / 10, kLongestProbation);
  if (patch_->kind == client::kCommandKind && probation >= std::chrono::milliseconds(1)) {
    probation_.start(probation, [this] {
      if (held_back_) std::exchange(held_back_, nullptr)();
    });
  }
  if (outcome_.copied_inputs || std::ranges::none_of(contents_, &wire::Content::in_file))
    return upload();
  step_ = services_.blobs.confirm(pieces_, contents_, [this](bool intact) {
    if (intact) return upload();
    wire::log_warning(
        fmt::format("job {}: a task's inputs changed under it, so it runs again", patch_->run.job));
    stop_and_save();
  });
}

void Attempt::upload() {
  inputs_ = nullptr;
  if (outcome_.outputs.empty()) return finish(std::move(outcome_));
  std::vector<wire::Content> outputs = std::exchange(outcome_.outputs, {});
  if (std::ranges::any_of(outputs,
                          [](const auto& output) { return output.size > wire::kInlineBytes; })) {
    pin_ = wire::PinId{services_.grid.loop().random()};
  }
  step_ =
      services_.blobs.store(patch_->run.results, std::move(outputs), pin_.value_or(wire::PinId()),
                            [this](wire::Expected<std::vector<wire::Piece>> pieces) {
                              if (!pieces) return on_failed_transfer(pieces.error());
                              finish(std::move(outcome_), std::move(*pieces));
                            });
  events_.slot_free();
}

void Attempt::on_failed_transfer(const wire::Error& error) {
  // A guest moves data only while it holds the task. That its lease ran out is nobody's fault.
  if (error.code() == wire::Code::lapsed) return stop_and_save();
  finish(jobs::outcome_of(error));
}

void Attempt::finish(jobs::Outcome outcome, std::vector<wire::Piece> outputs) {
  if (probation_.running()) {
    held_back_ = [this, outcome = std::move(outcome), outputs = std::move(outputs)] {
      finish(outcome, outputs);
    };
    return;
  }
  client::Report report{.verdict = outcome.verdict,
                        .generation = offer_.generation,
                        .result = {.stage = offer_.stage,
                                   .task = offer_.index,
                                   .device = services_.grid.name(),
                                   .value = std::move(outcome.value),
                                   .outputs = std::move(outputs),
                                   .failure = std::move(outcome.failure),
                                   .seconds = seconds_}};
  report.guest = services_.grid.root().welcome().guest;
  report.pilot = services_.grid.root().welcome().pilot;
  report.build = std::move(outcome.build);
  report.work = work_;
  report.speed = services_.history.known().speed_at(patch_->kind);
  computed_ = true;
  patience_.stop();
  const bool succeeded = report.verdict == client::Verdict::done && report.result.failure.empty();
  const auto tidy = checkpoints_ && succeeded ? checkpoints_->removal() : std::nullopt;
  const auto tell = [done = std::move(events_.done),
                     finished = Finished{std::move(report), std::exchange(pin_, std::nullopt),
                                         tidy}] { done(finished); };
  // The next attempt, or a retry, resumes from what this one saved last.
  checkpoints_ && !succeeded ? checkpoints_->when_saved(tell) : tell();
}

}  // namespace skep::worker
