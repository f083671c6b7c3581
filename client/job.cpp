#include "client/job.hpp"

#include <fmt/core.h>

#include "client/connection.hpp"
#include "client/job_status.hpp"
#include "client/placement.hpp"

namespace skep::client {
namespace {

using namespace std::chrono_literals;

/// How often a follower hears something, even when the record stands still.
constexpr wire::Duration kStatusInterval = 1s;
constexpr wire::Duration kNewsInterval = 300ms;

struct Versioned {
  Record record;
  wire::TupleId version{};
  wire::Duration age{};
};

[[noreturn]] void throw_removed(const std::string& id) {
  throw wire::Error(wire::Code::failed, fmt::format("job {} has been removed", id));
}

/// The server has left the grid.
template <class T>
bool has_left(Connection& connection, wire::ServerId server, const wire::Expected<T>& reply) {
  return server != connection.root() && reply.failed_with(wire::Code::unreachable);
}

std::optional<Versioned> versioned(const wire::Entry& entry) {
  std::optional<Record> record = body_of<Record>(entry.tuple);
  if (!record) return std::nullopt;
  return Versioned{std::move(*record), entry.id, entry.age};
}

/// From `server`, or from the root if the job has moved there. The record says which.
Versioned load(Connection& connection, wire::ServerId server, const std::string& id) {
  auto entry = wire::attempt([&] { return connection.find(server, kJobsSpace, id); });
  if (has_left(connection, server, entry)) {
    entry = connection.find(connection.root(), kJobsSpace, id);
    if (!*entry)
      throw wire::Error(wire::Code::failed,
                        fmt::format("job {} was lost with its server, which has been revoked", id));
  }
  if (!*entry) throw_removed(id);
  if (std::optional<Versioned> found = versioned(**entry)) return std::move(*found);
  if (server != connection.root()) return load(connection, connection.root(), id);
  throw wire::Error(wire::Code::failed, "the job's record is malformed");
}

Posted load_posted(Connection& connection, wire::ServerId server, const std::string& id) {
  const Run run = load(connection, server, id).record.run;
  const std::optional<wire::Entry> entry = connection.find(run.results, run.job_space(), kOrderKey);
  std::optional<Posted> posted = entry ? body_of<Posted>(entry->tuple) : std::nullopt;
  if (!posted) throw_removed(id);
  return std::move(*posted);
}

/// Applies the batch that `edit` makes of the current record, trying again if a composer got in
/// first. False if `edit` makes none.
bool update(Connection& connection, wire::ServerId server, const std::string& id,
            const std::function<std::optional<wire::Batch>(Versioned&)>& edit) {
  for (;;) {
    Versioned current = load(connection, server, id);
    const std::optional<wire::Batch> batch = edit(current);
    if (!batch) return false;
    auto outcome =
        wire::attempt([&] { return connection.commit(current.record.run.results, *batch); });
    if (outcome) return true;
    if (!outcome.failed_with(wire::Code::conflict)) throw wire::Error(outcome.error());
  }
}

void explain_ready_queue(Connection& connection, const Run& run, JobStatus& status) {
  if (status.state != JobState::running || status.waiting_for) return;
  auto open = wire::attempt([&] { return connection.list(run.work, read_now(kPatchesSpace)); });
  if (has_left(connection, run.work, open)) return;
  std::deque<Patch> patches;
  std::multimap<wire::Instant, const Patch*> by_age;
  for (const wire::Entry& entry : *open) {
    if (auto patch = body_of<Patch>(entry.tuple))
      by_age.emplace(wire::Instant() - entry.age, &patches.emplace_back(std::move(*patch)));
  }
  if (!runs_waiting_for_memory(by_age).contains(run.key())) return;
  status.waiting_for = "memory, which the jobs ahead of it fill";
  status.time_left.reset();
}

/// Gives `visit` each tuple of one type in a job's space that it has not had yet.
template <class Body>
class Feed {
 public:
  Feed(Connection& connection, const Run& run)
      : connection_(connection), run_(run), read_(read_now(run.job_space(), every<Body>())) {}

  /// False if the server has left the grid meanwhile.
  bool drain(wire::ServerId server, const std::function<void(const Body&)>& visit) {
    // A job that moves keeps its parts in order, but under new ids.
    if (std::exchange(run_.results, server) != server) {
      read_.after = {};
      to_skip_ = std::same_as<Body, Answer> ? seen_ : 0;
    }
    for (bool more = true; more;) {
      auto page = wire::attempt([&] { return connection_.call(server, read_); });
      if (has_left(connection_, server, page)) return false;
      if (page.failed_with(wire::Code::no_space)) throw_removed(run_.job);
      for (const Body& body : bodies_of<Body>(page->entries)) {
        if (to_skip_ > 0) {
          --to_skip_;
        } else {
          ++seen_;
          visit(body);
        }
      }
      read_.after = page->cursor;
      more = page->more;
    }
    return true;
  }

 private:
  Connection& connection_;
  Run run_;
  wire::Read read_;
  std::int64_t seen_ = 0;
  std::int64_t to_skip_ = 0;
};

}  // namespace

JobStatus Job::status() const {
  const Versioned current = load(*connection_, server_, id_);
  const std::vector<Presence> devices = connection_->online();
  JobStatus status = status_of(current.record, current.age, &devices);
  explain_ready_queue(*connection_, current.record.run, status);
  return status;
}

Order Job::order() const { return load_posted(*connection_, server_, id_).order; }

std::vector<std::string> Job::notes() const {
  return load_posted(*connection_, server_, id_).notes;
}

JobStatus Job::wait() const { return follow({}); }

JobStatus Job::follow(const Observer& observer) const {
  Versioned current = load(*connection_, server_, id_);
  const std::string uid = current.record.run.uid;
  Feed<Answer> parts(*connection_, current.record.run);
  Feed<News> news(*connection_, current.record.run);
  for (bool stalled = false;;) {
    const Record& record = current.record;
    if (record.run.uid != uid) throw_removed(id_);
    const std::vector<Presence> devices = stalled ? connection_->online() : std::vector<Presence>();
    JobStatus status = status_of(record, current.age, stalled ? &devices : nullptr);
    if (stalled) explain_ready_queue(*connection_, record.run, status);
    if (observer.status) observer.status(status);
    // Parts are written with the record, so after a final record all of them are there.
    const wire::ServerId server = record.run.results;
    const bool drained = !observer.part || parts.drain(server, [&](const Answer& answer) {
      observer.part(answer.part);
    });
    if (observer.news) {
      news.drain(server, [&](const News& one) {
        observer.news({one.task, one.device, one.news, one.logs});
      });
    }
    if (drained && (is_final(record.state) || !observer.until_end)) return status;

    // The composer enforces the timeout, but there may be none online.
    if (record.terms.timeout && current.age - record.run.started > *record.terms.timeout) {
      cancel(out_of_time(*record.terms.timeout));
    }
    wire::Read change = read_key(kJobsSpace, id_);
    change.after = current.version;
    change.timeout = observer.news ? kNewsInterval : kStatusInterval;
    auto page = wire::attempt([&] { return connection_->call(server, change); });
    stalled = has_left(*connection_, server, page) || page->entries.empty();
    std::optional<Versioned> next = stalled ? std::nullopt : versioned(page->entries.front());
    current = next ? std::move(*next) : load(*connection_, server, id_);
  }
}

void Job::note_fetched() const {
  const auto edit = [](Versioned& current) -> std::optional<wire::Batch> {
    Record& record = current.record;
    if (!is_final(record.state) || record.terms.keep || std::exchange(record.fetched, true))
      return std::nullopt;
    return save_record(record, current.version);
  };
  // The answer has been delivered, and a failure here only keeps it for longer.
  wire::attempt([&] { return update(*connection_, server_, id_, edit); });
}

bool Job::cancel(const std::string& reason) const {
  return update(*connection_, server_, id_, [&](Versioned& current) -> std::optional<wire::Batch> {
    if (is_final(current.record.state)) return std::nullopt;
    end_job(current.record, JobState::cancelled, reason, current.age);
    return save_record(current.record, current.version);
  });
}

bool Job::retry() const {
  return update(*connection_, server_, id_, [](Versioned& current) -> std::optional<wire::Batch> {
    Record& record = current.record;
    if (record.state != JobState::failed && record.state != JobState::cancelled)
      return std::nullopt;
    ++record.run.round;
    record.run.started = current.age;
    record.state = JobState::queued;
    record.reason.clear();
    record.bad_input = false;
    record.took.reset();
    record.fetched = false;
    record.expected.reset();
    record.compose_strikes = 0;
    // Those that had its build are worth waiting for.
    if (record.terms.needs.build.empty()) record.candidates.clear();
    record.excluded.clear();
    record.waiting_for.clear();
    record.tasks.failed = 0;
    for (StageProgress& stage : record.stages) {
      stage.settled.erase(std::exchange(stage.failed, {}));
      stage.to_redo += std::exchange(stage.filed, 0);
      stage.troubles.clear();
    }
    wire::Batch batch = save_record(record, current.version);
    batch.changes.emplace_back(wire::MakeSpace{record.run.job_space()});
    add_run(batch, record.run);
    return batch;
  });
}

void Job::remove() const {
  wire::ServerId server{};
  update(*connection_, server_, id_, [&](Versioned& current) {
    const Run& run = current.record.run;
    server = run.results;
    // The tasks hold the inputs too, and the composer may be away or waiting for room. If they are
    // on another server, those changes find nothing and it is left to the composer.
    wire::Batch batch = clear_work(run);
    batch.guards.emplace_back(wire::HasVersion{kJobsSpace, id_, current.version});
    batch.changes.insert(batch.changes.end(),
                         {wire::Remove{kJobsSpace, id_}, wire::DropSpace{run.job_space()},
                          wire::DropSpace{run.report_space()}});
    return batch;
  });
  if (server != connection_->root())
    connection_->commit(connection_->root(), {.changes = {wire::Remove{kJobsSpace, id_}}});
}

}  // namespace skep::client
