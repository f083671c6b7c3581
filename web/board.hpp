#pragma once

#include <deque>
#include <mutex>

#include "client/client.hpp"
#include "client/job_tuples.hpp"
#include "web/channel.hpp"

namespace skep::web {

/// Every job's status, in memory. It asks the servers only when it is asked itself, and then only
/// for the records that have changed, so ten thousand jobs cost no more than ten. Any thread may
/// call it.
class Board {
 public:
  struct Filter {
    std::optional<client::JobState> state;
    /// In the id, the kind or the title, in either case.
    std::string text;
    std::size_t offset = 0;
    std::size_t limit = 0;
  };

  struct Listing {
    /// Newest first.
    std::vector<client::JobStatus> jobs;
    /// How many match in all.
    std::size_t total = 0;
  };

  struct Changes {
    /// Pass it as `since` next time.
    std::uint64_t serial = 0;
    /// There are too many to tell.
    bool overflow = false;
    std::vector<std::string> removed;
    std::vector<client::JobStatus> jobs;
  };

  explicit Board(client::Client client) : client_(std::move(client)) {}

  Listing list(const Filter& filter);
  /// It may be a fraction of a second behind. Without `since`, it gives only the serial.
  Changes changes(std::optional<std::uint64_t> since);
  std::map<client::JobState, std::int64_t> census();
  /// Spares the search for a job that the caller has removed.
  void forget(const std::string& id);

 private:
  struct Row {
    wire::ServerId server{};
    std::string uid;
    /// As it was at `read`.
    client::JobStatus status;
    Clock::time_point read;
    /// The moment at which its age was 0.
    Clock::time_point posted;
    std::uint64_t serial = 0;
    /// While it has not ended.
    std::unique_ptr<client::Record> record;
  };

  /// What is known of one server's records.
  struct Ledger {
    wire::TupleId cursor{};
    std::map<std::string, wire::TupleId> keys;
  };

  void refresh(Clock::duration fresh_enough);
  void read_server(wire::ServerId server);
  void take(wire::ServerId server, const wire::Entry& entry);
  void drop(const std::string& id);
  [[nodiscard]] client::JobStatus current(const Row& row) const;

  client::Client client_;
  std::mutex mutex_;
  Clock::time_point refreshed_;
  std::vector<client::Presence> online_;
  std::map<wire::ServerId, Ledger> ledgers_;
  std::map<std::string, Row> rows_;
  std::uint64_t serial_ = 0;
  /// The latest removals, by serial. Those up to `forgotten_` are no longer here.
  std::deque<std::pair<std::uint64_t, std::string>> removals_;
  std::uint64_t forgotten_ = 0;
};

}  // namespace skep::web
