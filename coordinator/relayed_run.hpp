#pragma once

#include <deque>

#include "client/listing.hpp"
#include "coordinator/relayed_blobs.hpp"
#include "worker/checkpoints.hpp"
#include "worker/reporter.hpp"

namespace skep::coordinator {

/// One distant run, as a coordinator relays it. To the members it is an ordinary run on the
/// coordinator's server, and to its own servers the coordinator is one large executer.
///
/// Nothing local decides anything: a task is completed upstream only with its report, once the
/// result-space has that. So all of it may be lost at any moment.
class RelayedRun {
 public:
  /// `members` are the cluster's online devices. `no_room` is told if inputs cannot be kept here.
  RelayedRun(client::Grid& grid, client::Blobs& blobs, wire::Duration lease,
             const client::Patch& patch, const std::vector<client::Presence>& members,
             std::function<void()> no_room);
  /// Gives back all that it holds.
  ~RelayedRun();

  /// `ready` is false while the job waits in the ready queue.
  void update(const client::Patch& patch, const std::vector<client::Presence>& members, bool ready);

 private:
  enum class Phase { arriving, offered, reporting };
  struct Task {
    client::Offer offer;
    worker::Holding holding;
    Phase phase = Phase::arriving;
    /// It may have a checkpoint upstream that has not been brought yet.
    bool resumable = false;
    /// Since when no member has been seen to hold it.
    wire::Instant unheld;
    client::Handle fetching;
    /// Holds the checkpoint that is on its way down or up, which a newer one would sweep away.
    client::Handle passing;
    std::optional<wire::Piece> next_to_pass;
    std::unique_ptr<worker::Checkpoints> upstream_checkpoints;
    std::unique_ptr<worker::Checkpoints> local_checkpoints;
  };

  // In relayed_run.cpp: tasks going down.
  [[nodiscard]] std::int64_t shortfall() const;
  void restock();
  void take(const wire::Granted& granted);
  void offer_arrivals();
  void bring_checkpoint(Task& task);
  void audit();
  void withdraw(const std::function<bool(const std::string& key, const Task&)>& chosen);
  void keep_spaces(wire::Batch& batch) const;

  // In relayed_run_upward.cpp: what comes back.
  void follow_members();
  void pass_report(const wire::Entry& entry);
  void send_report(const std::string& key, client::Report report, std::optional<wire::PinId> pin);
  void pass_checkpoint(const client::Checkpoint& checkpoint);
  void pass_next_checkpoint(Task& task);
  void pass_news(const wire::Entry& entry);
  worker::Checkpoints& upstream_checkpoints(Task& task);

  client::Session& local() { return grid_.at(local_.work); }
  client::Session& upstream() { return grid_.at(patch_.run.work); }

  client::Grid& grid_;
  client::Blobs& blobs_;
  wire::Duration lease_;
  std::function<void()> no_room_;
  client::Patch patch_;
  client::Run local_;
  /// Of the members alone.
  client::Outlook outlook_;
  bool has_crew_ = false;
  bool ready_ = true;
  wire::Value published_;
  /// The most tasks that can still be on offer upstream.
  std::int64_t on_offer_ = 0;

  /// By `task_key`.
  std::map<std::string, Task> tasks_;
  std::deque<std::string> arrivals_;
  bool bringing_ = false;
  /// The tasks that are not yet reporting, and what each claim on its way asks for.
  std::int64_t stock_ = 0;
  std::map<std::int64_t, std::pair<std::int64_t, client::Handle>> claims_;
  std::int64_t serial_ = 0;
  wire::Instant resting_until_;

  RelayedBlobs inputs_;
  worker::Reporter reporter_;
  /// By the report's key.
  std::map<std::string, std::vector<client::Handle>> uploads_;
  std::set<std::string> with_news_;
  /// Removals of local tuples that have served their turn, gathered into one commit.
  wire::Batch passed_;
  client::Handle reports_;
  client::Handle side_channel_;
  client::Handle listing_;
  wire::Timer audit_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::coordinator
