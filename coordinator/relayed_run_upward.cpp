// Passing the members' reports, checkpoints and news on to the result-space.

#include "coordinator/relayed_run.hpp"

namespace skep::coordinator {
namespace {

constexpr wire::Duration kRelayedNewsLifetime = std::chrono::days(1);

std::string news_key(const std::string& task) { return "news." + task; }

}  // namespace

void RelayedRun::follow_members() {
  reports_ = client::follow(
      local(), {.space = local_.report_space()}, [this](wire::Expected<client::Entries> entries) {
        for (const wire::Entry& entry : entries ? *entries : client::Entries()) pass_report(entry);
        restock();
      });
  side_channel_ = client::follow(
      local(), {.space = local_.job_space()}, [this](wire::Expected<client::Entries> entries) {
        for (const wire::Entry& entry : entries ? *entries : client::Entries()) {
          if (const auto checkpoint = client::body_of<client::Checkpoint>(entry.tuple))
            pass_checkpoint(*checkpoint);
          if (wire::matches(client::every<client::News>(), entry.tuple)) pass_news(entry);
        }
      });
}

void RelayedRun::pass_report(const wire::Entry& entry) {
  std::optional<client::Report> report = client::body_of<client::Report>(entry.tuple);
  if (!report) return;
  const auto task = tasks_.find(client::task_key(report->result.stage, report->result.task));
  // A device's lack, or word of an earlier death, leaves the task to the other members.
  const bool settles =
      report->verdict != client::Verdict::unable && report->verdict != client::Verdict::died;
  if (settles && task != tasks_.end() && task->second.phase == Phase::offered &&
      task->second.offer.generation == report->generation) {
    task->second.phase = Phase::reporting;
    --stock_;
    passed_.changes.emplace_back(wire::Remove{local_.task_space(), task->first});
  }
  const std::vector<wire::Piece> outputs = report->result.outputs;
  if (std::ranges::none_of(outputs,
                           [](const wire::Piece& piece) { return piece.blob.has_value(); })) {
    return send_report(entry.key, std::move(*report), std::nullopt);
  }

  const bool read_again = patch_.outlook.work_later > 0;
  for (const wire::Piece& output : outputs) {
    if (output.blob && read_again) inputs_.keep(*output.blob);
  }
  const wire::PinId pin{grid_.loop().random()};
  const auto stored = [this, key = entry.key, pin,
                       report = *report](wire::Expected<std::vector<wire::Piece>> pieces) {
    client::Report passed = report;
    passed.result.outputs = pieces ? *pieces : std::vector<wire::Piece>();
    if (!pieces) {
      passed.verdict = client::Verdict::crashed;
      passed.result.failure =
          std::string("its result could not be relayed: ") + pieces.error().what();
    }
    send_report(key, std::move(passed), pin);
    const auto ended = uploads_.extract(key);
    restock();
  };
  uploads_[entry.key].push_back(blobs_.fetch(
      outputs,
      [this, key = entry.key, pin, stored](wire::Expected<std::vector<wire::Content>> contents) {
        if (!contents) return stored(contents.error());
        uploads_[key].push_back(
            blobs_.store(patch_.run.results, std::move(*contents), pin, stored));
      }));
}

void RelayedRun::send_report(const std::string& key, client::Report report,
                             std::optional<wire::PinId> pin) {
  const std::string task_key = client::task_key(report.result.stage, report.result.task);
  const auto found = tasks_.find(task_key);
  const bool holds = found != tasks_.end() && found->second.phase == Phase::reporting &&
                     report.verdict != client::Verdict::unable;
  const worker::Holding holding = holds ? found->second.holding : worker::Holding();
  std::optional<wire::Change> tidy;
  if (holds && found->second.upstream_checkpoints && report.result.failure.empty())
    tidy = found->second.upstream_checkpoints->removal();
  if (holds && with_news_.erase(task_key) > 0) {
    grid_.at(patch_.run.results)
        .commit({.changes = {wire::Remove{patch_.run.job_space(), news_key(task_key)}}});
  }
  const auto done = [this, key, task_key, holding] {
    const auto task = tasks_.find(task_key);
    if (task != tasks_.end() && task->second.phase == Phase::reporting &&
        task->second.holding.claim == holding.claim)
      tasks_.erase(task);
    passed_.changes.emplace_back(wire::Remove{local_.report_space(), key});
    grid_.loop().post(lifetime_.bind([this] {
      if (!passed_.changes.empty()) local().commit(std::exchange(passed_, {}));
      restock();
    }));
  };
  reporter_.add(patch_.run, {std::move(report), holding, pin, std::move(tidy), done});
}

worker::Checkpoints& RelayedRun::upstream_checkpoints(Task& task) {
  if (!task.upstream_checkpoints) {
    task.upstream_checkpoints = std::make_unique<worker::Checkpoints>(
        grid_, blobs_, patch_.run,
        client::Checkpoint{task.offer.stage, task.offer.index, task.holding.claim});
  }
  return *task.upstream_checkpoints;
}

void RelayedRun::pass_checkpoint(const client::Checkpoint& checkpoint) {
  const auto found = tasks_.find(client::task_key(checkpoint.stage, checkpoint.task));
  // One with no attempt is the copy that came down.
  if (found == tasks_.end() || checkpoint.attempt == wire::ClaimId::none) return;
  Task& task = found->second;
  // Saving now would cut short the loading of the one that is on its way down.
  if (task.phase == Phase::arriving) return;
  task.next_to_pass = checkpoint.state;
  if (!task.passing) pass_next_checkpoint(task);
}

void RelayedRun::pass_next_checkpoint(Task& task) {
  task.passing = nullptr;
  const std::optional<wire::Piece> state = std::exchange(task.next_to_pass, std::nullopt);
  if (!state) return;
  const wire::PinId pin{grid_.loop().random()};
  if (state->blob)
    local().call(wire::BlobOffer{{*state->blob, pin}}, [](const auto& /*it is only to pin it*/) {});
  task.passing = wire::on_drop([&session = local(), pin, pinned = state->blob.has_value()] {
    if (pinned) session.commit({.unpin = {pin}});
  });
  task.fetching =
      blobs_.fetch({*state}, [this, &task](wire::Expected<std::vector<wire::Content>> contents) {
        if (contents) upstream_checkpoints(task).save(contents->front());
        upstream_checkpoints(task).when_saved([this, &task] { pass_next_checkpoint(task); });
      });
}

void RelayedRun::pass_news(const wire::Entry& entry) {
  const auto news = client::body_of<client::News>(entry.tuple);
  if (!news) return;
  with_news_.insert(client::task_key(news->stage, news->task));
  const wire::Put put{.space = patch_.run.job_space(),
                      .tuple = entry.tuple,
                      .key = entry.key,
                      .ttl = kRelayedNewsLifetime,
                      .fleeting = true};
  client::Session& results = grid_.at(patch_.run.results);
  if (results.connected()) results.commit({.changes = {put}});
}

}  // namespace skep::coordinator
