#include "web/board.hpp"

#include <set>

#include "client/drivers.hpp"
#include "client/job_status.hpp"
#include "web/guard.hpp"
#include "wire/text.hpp"

namespace skep::web {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostChanges = 100;
constexpr auto kChangesFreshFor = 200ms;
/// Small pages keep the server's loop free for the grid.
constexpr std::int64_t kRecordsAtOnce = 256;
/// A further server may have gone without the root knowing yet.
constexpr auto kFurtherServerPatience = 2s;

bool passes(const client::JobStatus& job, const Board::Filter& filter, const std::string& text) {
  if (filter.state && job.state != *filter.state) return false;
  return text.empty() || wire::lower_case(job.id + " " + job.kind + " " + job.title).find(text) !=
                             std::string::npos;
}

}  // namespace

void Board::refresh(Clock::duration fresh_enough) {
  if (Clock::now() - refreshed_ < fresh_enough) return;
  client::Connection& connection = connection_of(client_);
  online_ = connection.online();
  read_server(connection.root());
  std::set<wire::ServerId> further;
  for (const auto& [id, row] : rows_) further.insert(row.server);
  further.erase(connection.root());
  for (const wire::ServerId server : further) {
    if (std::ranges::count(online_, server, &client::Presence::server) == 0) continue;
    const client::ThreadDriver::Patience patience(kFurtherServerPatience);
    wire::attempt([&] {
      read_server(server);
      return wire::Ok{};
    });
  }
  // What a job waits for changes with the devices, while its record stands still.
  for (auto& [id, row] : rows_) {
    if (!row.record) continue;
    const std::optional<std::string> now = current(row).waiting_for;
    if (std::exchange(row.status.waiting_for, now) != now) row.serial = ++serial_;
  }
  refreshed_ = Clock::now();
}

void Board::read_server(wire::ServerId server) {
  client::Connection& connection = connection_of(client_);
  Ledger& ledger = ledgers_[server];
  const auto read_on = [&](wire::TupleId& cursor, std::map<std::string, wire::TupleId>& keys) {
    wire::Read read = client::read_now(client::kJobsSpace);
    read.limit = kRecordsAtOnce;
    for (bool more = true; more;) {
      read.after = cursor;
      const wire::Page page = connection.call(server, read);
      for (const wire::Entry& entry : page.entries) {
        if (std::exchange(ledger.keys[entry.key], entry.id) != entry.id) take(server, entry);
        keys[entry.key] = entry.id;
      }
      cursor = page.cursor;
      more = page.more;
    }
  };
  read_on(ledger.cursor, ledger.keys);

  // A removal leaves nothing to read, so it shows only in the count.
  if (connection.call(server, wire::Count{client::kJobsSpace}).value >= std::ssize(ledger.keys))
    return;
  Ledger anew;
  read_on(anew.cursor, anew.keys);
  for (const auto& [id, version] : ledger.keys) {
    const auto row = rows_.find(id);
    if (!anew.keys.contains(id) && row != rows_.end() &&
        (server == connection.root() || row->second.server == server))
      drop(id);
  }
  ledger = std::move(anew);
}

void Board::take(wire::ServerId server, const wire::Entry& entry) {
  std::optional<client::Record> record = client::body_of<client::Record>(entry.tuple);
  const std::optional<client::Forward> forward = client::body_of<client::Forward>(entry.tuple);
  if (!record && !forward) return;
  Row& row = rows_[entry.key];
  row.serial = ++serial_;
  // Servers' running times differ, so the order of jobs is the root's.
  if (row.status.id.empty() ||
      (server == connection_of(client_).root() && (forward || row.uid != record->run.uid)))
    row.posted = Clock::now() - entry.age;
  if (forward) {
    if (row.server == forward->server) return;  // Its record has been read already.
    row.server = forward->server;
    row.status = client::status_of(entry.key, *forward, entry.age);
    row.record.reset();
    return;
  }
  row.server = server;
  row.uid = record->run.uid;
  row.status = client::status_of(*record, entry.age, &online_);
  row.read = Clock::now();
  record->kind_state = {};
  record->stages.clear();
  row.record =
      is_final(record->state) ? nullptr : std::make_unique<client::Record>(std::move(*record));
}

void Board::drop(const std::string& id) {
  if (rows_.erase(id) == 0) return;
  removals_.emplace_back(++serial_, id);
  if (removals_.size() <= kMostChanges) return;
  forgotten_ = removals_.front().first;
  removals_.pop_front();
}

client::JobStatus Board::current(const Row& row) const {
  const auto now = Clock::now();
  using std::chrono::duration_cast;
  if (row.record)
    return client::status_of(
        *row.record, row.status.age + duration_cast<wire::Duration>(now - row.read), &online_);
  client::JobStatus status = row.status;
  status.age = duration_cast<wire::Duration>(now - row.posted);
  return status;
}

Board::Listing Board::list(const Filter& filter) {
  const std::lock_guard lock(mutex_);
  refresh({});
  const std::string text = wire::lower_case(filter.text);
  std::vector<const Row*> matches;
  for (const auto& [id, row] : rows_) {
    if (passes(row.status, filter, text)) matches.push_back(&row);
  }
  std::ranges::stable_sort(matches, std::greater(), &Row::posted);
  Listing listing{.total = matches.size()};
  for (std::size_t i = filter.offset; i < matches.size() && listing.jobs.size() < filter.limit; ++i)
    listing.jobs.push_back(current(*matches[i]));
  return listing;
}

Board::Changes Board::changes(std::optional<std::uint64_t> since) {
  const std::lock_guard lock(mutex_);
  refresh(kChangesFreshFor);
  Changes changes{.serial = serial_};
  if (!since || since == serial_) return changes;
  for (const auto& [serial, id] : removals_) {
    if (serial > *since) changes.removed.push_back(id);
  }
  for (const auto& [id, row] : rows_) {
    if (row.serial > *since && changes.jobs.size() <= kMostChanges)
      changes.jobs.push_back(current(row));
  }
  if (*since < forgotten_ || changes.jobs.size() > kMostChanges) return {serial_, true};
  return changes;
}

std::map<client::JobState, std::int64_t> Board::census() {
  const std::lock_guard lock(mutex_);
  refresh({});
  std::map<client::JobState, std::int64_t> counts;
  for (const auto& [id, row] : rows_) ++counts[row.status.state];
  return counts;
}

void Board::forget(const std::string& id) {
  const std::lock_guard lock(mutex_);
  client::Connection& connection = connection_of(client_);
  // Its id may have been taken again already.
  if (connection.find(connection.root(), client::kJobsSpace, id)) return;
  for (auto& [server, ledger] : ledgers_) ledger.keys.erase(id);
  drop(id);
}

}  // namespace skep::web
