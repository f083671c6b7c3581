#pragma once

#include "client/blobs.hpp"
#include "client/job_tuples.hpp"
#include "jobs/runner.hpp"

namespace skep::worker {

/// One try at one task: fetch its inputs, run it, upload its outputs. Destroying it stops it.
class Attempt {
 public:
  struct Services {
    client::Grid& grid;
    client::Blobs& blobs;
    jobs::Runner& runner;
  };
  struct Events {
    /// The computing is over, and only uploading is left.
    std::function<void()> slot_free;
    /// The report's blobs are held by `pin`. It may destroy the attempt.
    std::function<void(client::Report report, std::optional<wire::PinId> pin)> done;
  };

  Attempt(const Services& services, client::Patch patch, client::Offer offer,
          std::optional<std::int64_t> memory_cap, Events events);
  ~Attempt();

 private:
  void split();
  void fetch();
  void run(jobs::Invocation invocation);
  void pass_on(const wire::Value& news);
  void upload(jobs::Outcome outcome);
  void finish(jobs::Outcome outcome, std::vector<wire::Piece> outputs = {});
  [[nodiscard]] std::string news_key() const;

  Services services_;
  client::Patch patch_;
  client::Offer offer_;
  std::optional<std::int64_t> memory_cap_;
  Events events_;

  client::Handle inputs_;
  client::Handle step_;
  /// The write of the latest news, which supersedes any that is still on its way.
  client::Handle news_;
  std::optional<wire::PinId> pin_;
};

/// What the online devices offer a job that is about to be split.
client::Capacity capacity_for(const client::Patch& patch, std::vector<client::Presence> online);

}  // namespace skep::worker
