#include "client/evacuation.hpp"

#include <atomic>
#include <set>

#include "client/drivers.hpp"
#include "client/job_tuples.hpp"
#include "space/table.hpp"

namespace skep::client {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// For a sign of life from the server that is leaving.
constexpr wire::Duration kPatienceForServer = 20s;
constexpr wire::Duration kTicketLease = 10s;
/// How long what a move leaves behind lasts if it is cut short.
constexpr wire::Duration kLeavingLifetime = 2min;
constexpr wire::Duration kHalfMovedLifetime = std::chrono::days(1);

class Mover {
 public:
  Mover(Connection& connection, wire::ServerId server) : connection_(connection), server_(server) {}

  [[nodiscard]] bool has_stalled() const {
    return Clock::now() - heard_->load() > kPatienceForServer;
  }

  /// Shuts new jobs out, and gives the ids of those that are there.
  std::vector<std::string> close_server() {
    connection_.call(server_, wire::Batch{.changes = {wire::Put{.space = kJobsSpace,
                                                                .tuple = {std::string("leaving")},
                                                                .key = kLeavingKey,
                                                                .ttl = kLeavingLifetime}},
                                          .urgent = true});
    std::vector<std::string> ids;
    for (const wire::Entry& entry :
         connection_.list(server_, read_now(kJobsSpace, every<Record>())))
      ids.push_back(entry.key);
    return ids;
  }

  /// Gives the job's id on the root, or nothing if it has changed meanwhile or is gone.
  std::optional<std::string> move(const std::string& id) {
    *heard_ = Clock::now();
    std::optional<wire::Entry> entry = connection_.find(server_, kJobsSpace, id);
    std::optional<Record> record = entry ? body_of<Record>(entry->tuple) : std::nullopt;
    if (!record) return std::nullopt;
    const Run before = record->run;
    std::optional<Pending<wire::Ok>> ticket;
    if (!is_final(record->state)) {
      ticket.emplace(seize_ticket(before));
      // Its composer may have had a step on the way, and is shut out as if by another.
      entry = connection_.find(server_, kJobsSpace, id);
      record = entry ? body_of<Record>(entry->tuple) : std::nullopt;
      if (!record || !record->run.is(before)) return std::nullopt;
      if (record->epoch > 0) ++record->epoch;
      auto saved =
          wire::attempt([&] { return connection_.call(server_, save_record(*record, entry->id)); });
      if (saved.failed_with(wire::Code::conflict)) return std::nullopt;
      entry->id = saved->version;
    }
    copy_space(before.job_space());
    // The outputs of earlier stages may be named only by the record.
    const wire::PinId pin{connection_.random()};
    for (const wire::BlobRef& blob : space::blobs_in(entry->tuple)) copy_blob(blob, pin);
    if (const auto now = connection_.find(server_, kJobsSpace, id); !now || now->id != entry->id)
      return std::nullopt;
    settle_on_root(*record, pin);
    if (!leave_server(before, entry->id)) {
      take_back(*record);
      return std::nullopt;
    }
    return record->run.job;
  }

 private:
  /// No composer has the run for as long as the result is kept.
  Pending<wire::Ok> seize_ticket(const Run& run) {
    const wire::Granted granted = connection_.call(
        server_, wire::Claim{.spaces = {kTicketsSpace}, .lease = kTicketLease, .seize = run.key()});
    return connection_.on_loop<wire::Ok>([server = server_, claim = granted.claim](
                                             Grid& grid, const wire::Done<wire::Ok>& /*never*/) {
      return claim == wire::ClaimId::none ? Handle()
                                          : grid.leases(server).keep(claim, kTicketLease, [] {});
    });
  }

  void copy_blob(const wire::BlobRef& blob, wire::PinId pin) {
    if (blob.server != server_) return;
    const Progress progress = [heard = heard_](std::int64_t /*bytes*/) { *heard = Clock::now(); };
    auto fetching = connection_.fetch({wire::Piece::of(blob)}, progress);
    auto contents = wire::attempt([&] { return fetching.next(); });
    // What is lost already stays lost, and is reported to whoever reads it.
    if (contents.failed_with(wire::Code::missing_blob) || contents.failed_with(wire::Code::damaged))
      return;
    *heard_ = Clock::now() + kHalfMovedLifetime;  // The root may take its time.
    connection_.store_blob(connection_.root(), contents->front(), pin);
    *heard_ = Clock::now();
  }

  void copy_space(const std::string& space) {
    connection_.call(connection_.root(), wire::Batch{.changes = {wire::DropSpace{space}}});
    std::set<wire::Hash> copied;
    wire::Read read = read_now(space);
    for (bool more = true; more;) {
      wire::Page page = connection_.call(server_, read);
      *heard_ = Clock::now();
      const wire::PinId pin{connection_.random()};
      wire::Batch batch{.changes = {wire::MakeSpace{space, kHalfMovedLifetime}}, .unpin = {pin}};
      for (wire::Entry& entry : page.entries) {
        const auto news = body_of<News>(entry.tuple);
        if ((news && news->logs.empty()) || body_of<Spare>(entry.tuple)) continue;
        for (const wire::BlobRef& blob : space::blobs_in(entry.tuple)) {
          if (copied.insert(blob.hash).second) copy_blob(blob, pin);
        }
        batch.changes.emplace_back(wire::Put{
            .space = space, .tuple = std::move(entry.tuple), .key = std::move(entry.key)});
      }
      connection_.call(connection_.root(), std::move(batch));
      read.after = page.cursor;
      more = page.more;
    }
  }

  /// False if the job has been cancelled, retried or removed there at the last moment.
  bool leave_server(const Run& run, wire::TupleId version) {
    auto left = wire::attempt([&] {
      return connection_.call(
          server_,
          wire::Batch{.guards = {wire::HasVersion{kJobsSpace, run.job, version}},
                      .changes = {put_keyed(kJobsSpace, run.job, Forward{connection_.root()}),
                                  wire::Remove{kTicketsSpace, run.key()},
                                  wire::DropSpace{run.report_space()}},
                      .urgent = true});
    });
    if (left.failed_with(wire::Code::conflict)) return false;
    if (!left) throw wire::Error(left.error());
    // The server of its tasks may be away, so this is not waited for.
    connection_.commit_later(run.work, clear_work(run));
    return true;
  }

  void take_back(const Record& record) {
    const Run& run = record.run;
    connection_.commit(
        connection_.root(),
        {.changes = {put_keyed(kJobsSpace, run.job, Forward{server_, record.kind, record.title}),
                     wire::DropSpace{run.job_space()}, wire::DropSpace{run.report_space()}}});
  }

  void settle_on_root(Record& record, wire::PinId pin) {
    Run& run = record.run;
    // After a restore, another job may have taken its id.
    std::optional<wire::Entry> place;
    while ((place = connection_.find(connection_.root(), kJobsSpace, run.job)) &&
           body_of<Forward>(place->tuple).value_or(Forward()).server != server_ &&
           body_of<Record>(place->tuple).value_or(Record()).run.uid != run.uid)
      run.job = make_job_id(connection_.random());
    run.results = run.work = connection_.root();
    run.moved = true;
    wire::Batch batch = save_record(record, place ? place->id : wire::TupleId::none);
    if (!is_final(record.state)) {
      batch.changes.emplace_back(wire::MakeSpace{run.job_space()});
      add_run(batch, run);
    }
    batch.unpin = {pin};
    connection_.commit(connection_.root(), std::move(batch));
  }

  Connection& connection_;
  wire::ServerId server_;
  std::shared_ptr<std::atomic<Clock::time_point>> heard_ =
      std::make_shared<std::atomic<Clock::time_point>>(Clock::now());
};

}  // namespace

std::vector<std::string> jobs_on(Connection& connection, wire::ServerId server) {
  std::vector<std::string> ids;
  for (const wire::Entry& entry :
       connection.list(connection.root(), read_now(kJobsSpace, every<Forward>()))) {
    if (body_of<Forward>(entry.tuple).value_or(Forward()).server == server)
      ids.push_back(entry.key);
  }
  return ids;
}

Evacuation evacuate(Connection& connection, wire::ServerId server) {
  Evacuation outcome{.why = "it is offline"};
  const std::vector<Presence> online = connection.online();
  if (std::ranges::count(online, server, &Presence::server) > 0) {
    Mover mover(connection, server);
    auto emptied = wire::attempt([&] {
      const ThreadDriver::Patience patience([&] { return mover.has_stalled(); });
      for (std::vector<std::string> ids; !(ids = mover.close_server()).empty();) {
        for (const std::string& id : ids) {
          if (std::optional<std::string> given = mover.move(id))
            outcome.moved.push_back(std::move(*given));
        }
      }
      return wire::Ok{};
    });
    if (emptied) return outcome;
    if (emptied.failed_with(wire::Code::interrupted) && !mover.has_stalled())
      throw wire::Error(emptied.error());
    outcome.why = mover.has_stalled() ? "it does not answer" : emptied.error().what();
  }
  outcome.stranded = jobs_on(connection, server);
  return outcome;
}

}  // namespace skep::client
