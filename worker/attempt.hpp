#pragma once

#include "client/blobs.hpp"
#include "client/job_tuples.hpp"
#include "jobs/runner.hpp"
#include "worker/checkpoints.hpp"
#include "worker/history.hpp"
#include "worker/task_news.hpp"

namespace skep::worker {

/// One try at one task: fetch its inputs, run it, upload its outputs. Destroying it stops it.
class Attempt {
 public:
  struct Services {
    client::Grid& grid;
    client::Blobs& blobs;
    jobs::Runner& runner;
    History& history;
  };
  struct Finished {
    client::Report report;
    /// Holds the report's blobs.
    std::optional<wire::PinId> pin;
    /// To go with the report.
    std::optional<wire::Change> tidy;
  };
  struct Events {
    /// The computing is over, and only uploading is left.
    std::function<void()> slot_free;
    /// These two may destroy the attempt.
    std::function<void(Finished)> done;
    /// There is no result, and nobody is at fault. The task should be given back.
    std::function<void()> suspended;
  };
  struct Conditions {
    /// The claim under which it runs. A spare copy has none.
    wire::ClaimId claim{};
    /// The task may have run before, and left a checkpoint.
    bool resumable = false;
    std::optional<std::int64_t> memory_cap;
    std::int64_t slots = 1;
  };

  Attempt(const Services& services, std::shared_ptr<const client::Patch> patch, client::Offer offer,
          const Conditions& conditions, Events events);
  ~Attempt();

  /// Has the task save its state, stops it, and calls `suspended` once that is safe. If the task
  /// ends first, `done` comes instead.
  void suspend();
  /// The same, because this device is stopping. Whatever stops it may have signalled the task too,
  /// and a program that is told to end may exit in any way. So nothing that ends now is a result.
  void disown();
  /// Makes it an attempt at the same task of another run. False unless the kind's code is running.
  bool redirect(std::shared_ptr<const client::Patch> patch);
  /// It has a claim again, which is later than that of any other attempt.
  void go_on_under(wire::ClaimId claim);
  /// Null unless the task is running, and has said something.
  std::unique_ptr<TaskNews> take_news() { return computed_ ? nullptr : std::move(news_); }
  [[nodiscard]] bool is_fetching() const { return !call_ && !computed_; }

 private:
  void split();
  /// Reads the task's boxes one by one, and adds their letters to its inputs.
  void collect_letters();
  void fetch();
  void expect_sign_of_life();
  void on_saved(jobs::Saved saved);
  void stop_and_save();
  void run(jobs::Invocation invocation);
  void pass_on(const jobs::Said& said);
  void on_end(jobs::Outcome outcome);
  void upload();
  void on_failed_transfer(const wire::Error& error);
  void finish(jobs::Outcome outcome, std::vector<wire::Piece> outputs = {});

  Services services_;
  std::shared_ptr<const client::Patch> patch_;
  client::Offer offer_;
  Conditions conditions_;
  Events events_;

  /// The task's inputs and then its checkpoint, if it resumes; and where those lie on this device.
  std::vector<wire::Piece> pieces_;
  std::vector<wire::Content> contents_;
  std::optional<wire::Piece> checkpoint_;
  client::Handle inputs_;
  client::Handle step_;
  std::shared_ptr<jobs::Runner::Call> call_;
  /// Null for a spare copy, and on a guest, whose checkpoints nobody would trust.
  std::unique_ptr<Checkpoints> checkpoints_;
  bool computed_ = false;
  bool disowned_ = false;
  /// From the end of the call until its upload.
  jobs::Outcome outcome_;
  /// While this runs, a stop still disowns the result. `held_back_` then reports it.
  wire::Timer probation_;
  std::function<void()> held_back_;
  wire::Instant running_since_;
  double work_ = 0;
  double seconds_ = 0;
  std::vector<client::Letter> letters_;
  wire::Timer patience_;
  wire::Timer watchdog_;
  std::unique_ptr<TaskNews> news_;
  std::optional<wire::PinId> pin_;
};

enum class Urgency { now, ahead };

/// `Blobs::fetch` or `prefetch`, from which the history learns the link's speed.
[[nodiscard]] client::Handle fetch_inputs(const Attempt::Services& services,
                                          std::vector<wire::Piece> inputs, Urgency urgency,
                                          wire::Done<std::vector<wire::Content>> done);

}  // namespace skep::worker
