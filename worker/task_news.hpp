#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/blobs.hpp"
#include "client/job_tuples.hpp"
#include "jobs/call.hpp"

namespace skep::worker {

/// What one running task says, as a tuple for those who follow its job. The tuple goes when this
/// object does, unless `keep_logs` has been called.
class TaskNews {
 public:
  TaskNews(client::Grid& grid, client::Blobs& blobs, client::Run run, const client::Offer& offer);
  TaskNews(const TaskNews&) = delete;
  TaskNews& operator=(const TaskNews&) = delete;
  ~TaskNews();

  void pass_on(const jobs::Said& said);
  /// For a task that is about to be stopped because `run` is over: stores all that it has printed,
  /// for as long as the job. `done` may destroy this object.
  void keep_logs(const client::Run& run, std::function<void()> done);

 private:
  [[nodiscard]] std::string key() const;
  void store_logs(std::function<void()> done);

  client::Grid& grid_;
  client::Blobs& blobs_;
  client::Run run_;
  client::News news_;
  std::vector<wire::Bytes> paths_;
  /// Those files, once they have been taken from the task.
  std::vector<wire::Content> logs_;
  bool stays_ = false;
  /// The write of the latest news, which supersedes any that is still on its way.
  client::Handle step_;
};

}  // namespace skep::worker
