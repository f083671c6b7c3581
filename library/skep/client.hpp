#pragma once

// Tuples, blobs and jobs, for a program on any device of the grid. Link `skep::client`.

#include <skep/space.hpp>

namespace skep {

namespace client {
class Client;
}  // namespace client

enum class JobState { queued, running, done, failed, cancelled };

struct Progress {
  JobState state = JobState::queued;
  /// Of tasks. `total` grows as the job goes on.
  std::int64_t done = 0;
  std::int64_t total = 0;
  /// Predicted, if it can be.
  std::optional<Duration> time_left;
  /// Why nothing moves, or why it failed or was cancelled. Otherwise empty.
  std::string reason;
  /// How many tasks each device has done.
  std::map<std::string, std::int64_t> devices;
};

/// A job on the grid, which goes on whatever becomes of this object or this process.
class Job {
 public:
  /// Called on the waiting thread after each change, and about once a second.
  using Observer = std::function<void(const Progress&)>;

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] Progress progress() const;
  /// Until it has ended, in any way.
  Progress wait(const Observer& observer = {}) const;

  /// Waits, and gives what the kind's `compose` returned. Throws if the job is not done by then.
  template <class T>
  [[nodiscard]] T result(const Observer& observer = {}) const {
    return wire::from_value<T>(answer(observer, std::same_as<T, std::string>));
  }

  /// False if it had already ended.
  bool cancel() const;
  /// Runs what a failed or cancelled job has left undone. False if it is in any other state.
  bool retry() const;
  /// Stops it, and removes it with its answer.
  void remove() const;

 private:
  friend class Client;
  Job(std::shared_ptr<const client::Client> client, std::string id)
      : client_(std::move(client)), id_(std::move(id)) {}
  [[nodiscard]] Value answer(const Observer& observer, bool as_text) const;

  std::shared_ptr<const client::Client> client_;
  std::string id_;
};

/// Each is named for an option of `skep submit`.
struct JobOptions {
  /// Posting the same job again under this id makes no second job. Empty makes one up.
  std::string id = {};
  /// The paths of files that every task can read.
  std::vector<std::string> inputs = {};
  std::int64_t tasks = 1;
  std::int64_t priority = 0;
  std::optional<Duration> deadline = {};
  std::optional<Duration> timeout = {};
  std::optional<Duration> task_timeout = {};
  std::vector<std::string> on = {};
};

/// A connection to the grid that this device is paired with. Copies share it, and it lasts as long
/// as any of them or of their spaces, claims and jobs. Calls block, throw `Error`, and may come
/// from any number of threads. Once connected, they wait for as long as the grid is away.
class Client {
 public:
  /// `home` is the device's folder: by default $SKEP_HOME, or else the usual one. Throws
  /// `Code::unreachable` after `timeout`, or `Code::refused`.
  explicit Client(const std::string& home = {}, Duration timeout = std::chrono::seconds(10));

  /// Makes the space if it is not there.
  [[nodiscard]] Space space(const std::string& name = "default") const;

  /// A blob stays for an hour, and for as long as a tuple refers to it.
  [[nodiscard]] Blob put(std::string data) const;
  [[nodiscard]] Blob put_file(const std::string& path) const;
  [[nodiscard]] std::string get(const Blob& blob) const;
  /// The file appears whole or not at all.
  void get_file(const Blob& blob, const std::string& path) const;

  /// Posts a job of a kind that some device has through `--kernel`, and returns once it is safe on
  /// disk. `args` is the kind's struct, or any struct or map with some of its members.
  template <class Args = std::map<std::string, Value>>
  Job submit(const std::string& kind, const Args& args = {}, const JobOptions& options = {}) const {
    return post(kind, detail::value_of(args), options);
  }
  /// Of any kind, posted from any device. Throws `BadInput` if there is none.
  [[nodiscard]] Job job(const std::string& id) const;

 private:
  [[nodiscard]] Job post(const std::string& kind, Value args, const JobOptions& options) const;

  std::shared_ptr<const client::Client> client_;
};

}  // namespace skep
