#pragma once

#include <functional>
#include <memory>

#include <algorithm>
#include "client/terms.hpp"
#include "client/work.hpp"

namespace skep::client {

class Connection;

struct JobStatus {
  struct Share {
    std::string name;
    std::int64_t tasks = 0;
    SKEP_FIELDS(name, tasks)
  };
  struct Exclusion {
    std::string name;
    std::string reason;
    SKEP_FIELDS(name, reason)
  };

  std::string id;
  /// Tells it from a removed job that had the same id.
  std::string uid;
  std::string kind;
  std::string title;
  JobState state = JobState::queued;
  /// Why nothing moves, if that is so.
  std::optional<std::string> waiting_for;
  /// Why it failed or was cancelled, and whether its input was to blame.
  std::string reason;
  bool bad_input = false;

  /// How the work is split.
  std::string summary;
  TaskCounts tasks;
  /// It goes on until it finds something, or from superstep to superstep, so the total says little.
  bool searching = false;
  /// Who has done how many tasks, the most first.
  std::vector<Share> devices;
  /// Devices that turned out to lack something.
  std::vector<Exclusion> excluded;
  std::string composer;
  /// How often it has been retried.
  std::int64_t round = 0;
  /// Since it was posted, and from then until it ended. Both are the server's running time.
  wire::Duration age{};
  std::optional<wire::Duration> took;
  /// Predicted, if it can be.
  std::optional<wire::Duration> time_left;
  /// The age at which it is due.
  std::optional<wire::Duration> due;

  /// By how much it has missed its due time, or is predicted to.
  [[nodiscard]] wire::Duration lateness() const {
    return due ? std::max(took.value_or(age + time_left.value_or(wire::Duration())) - *due,
                          wire::Duration())
               : wire::Duration();
  }
};

/// What a running task has said about itself.
struct TaskNews {
  std::int64_t task = 0;
  std::string device;
  wire::Value news;
  /// If it was stopped with its job: all that it had printed.
  std::vector<wire::Piece> logs;
};

/// A job on the grid. Calls block, and throw `wire::Error`. Destroying it does not affect the job.
class Job {
 public:
  /// Each is optional, and runs on the caller's thread.
  struct Observer {
    /// After each change, before the parts that came with it, and about once a second.
    std::function<void(const JobStatus&)> status;
    /// Each part of the answer once, in order.
    std::function<void(const Part&)> part;
    std::function<void(const TaskNews&)> news;
    /// False gives only what there is now.
    bool until_end = true;
  };

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] JobStatus status() const;
  [[nodiscard]] Order order() const;
  /// As they were posted.
  [[nodiscard]] std::vector<std::string> notes() const;

  /// Blocks until the job ends.
  JobStatus wait() const;
  JobStatus follow(const Observer& observer) const;

  /// Call it once the answer of an ended job has been delivered. That starts its retention.
  void note_fetched() const;

  /// False if it had already ended.
  bool cancel(const std::string& reason = "cancelled by the user") const;
  /// Runs what a failed or cancelled job has left undone. False if it is in any other state.
  bool retry() const;
  /// Removes the job and its answer, and stops it if it is running.
  void remove() const;

 private:
  friend class Client;
  friend class Posting;
  Job(std::shared_ptr<Connection> connection, wire::ServerId server, std::string id)
      : connection_(std::move(connection)), server_(server), id_(std::move(id)) {}

  std::shared_ptr<Connection> connection_;
  /// Where its record was at first. It may have moved to the root since.
  wire::ServerId server_;
  std::string id_;
};

/// A job in the making. What it has uploaded is let go if it is destroyed unposted.
class Posting {
 public:
  /// Told of each run of bytes sent, on the same terms as `ConnectOptions::on_link`.
  using Progress = std::function<void(std::int64_t bytes)>;

  Posting(const Posting&) = delete;
  Posting& operator=(const Posting&) = delete;
  ~Posting();

  /// Uploads data for the job, which keeps it for as long as its answer.
  std::vector<wire::Piece> store(std::vector<wire::Content> contents, Progress progress = {});

  /// Returns once the job is safe on disk. Posting the same order again under the same id gives the
  /// job that is there; a different one throws `wire::BadInput`.
  Job post(const Order& order, const std::string& title,
           const std::vector<std::string>& notes = {});
  /// `post` found the job already there.
  [[nodiscard]] bool repeated() const { return repeated_; }

 private:
  friend class Client;
  /// Has a tuple of the job's space keep what is pinned, and ends the pin.
  void hold_stored();
  /// Takes the id on the root. False if it belongs to a job on another server.
  bool reserve(const std::string& id, const std::string& kind, const std::string& title);
  Posting(std::shared_ptr<Connection> connection, std::string id, Terms terms,
          wire::ServerId results, wire::ServerId work);

  std::shared_ptr<Connection> connection_;
  std::string id_;
  Terms terms_;
  wire::ServerId results_;
  wire::ServerId work_;
  std::string uid_;
  std::int64_t pin_;
  /// Those that only the pin keeps.
  std::vector<wire::BlobRef> stored_;
  /// The job's space exists, and has no job.
  bool unposted_space_ = false;
  bool repeated_ = false;
};

}  // namespace skep::client
