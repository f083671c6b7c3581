#pragma once

#include "client/blobs.hpp"
#include "client/job_tuples.hpp"

namespace skep::worker {

/// One attempt's view of its task's checkpoint tuple.
///
/// It is replaced only under a guard on its version, and never by an earlier attempt or sequence
/// number, so a holder that was given up for lost cannot set the task back.
class Checkpoints {
 public:
  /// `mine` names the task and this attempt.
  Checkpoints(client::Grid& grid, client::Blobs& blobs, client::Run run, client::Checkpoint mine);
  ~Checkpoints();

  /// Gives the saved state, unless there is none or it cannot be read.
  void load(std::function<void(std::optional<wire::Piece>)> done);
  /// A disposable file is taken over. A state that is still waiting its turn is superseded.
  void save(wire::Content state);
  /// Calls `done` once nothing is left to save, which may be at once.
  void when_saved(std::function<void()> done);

  void go_on_under(wire::ClaimId claim) {
    mine_.attempt = claim;
    overtaken_ = false;
  }
  [[nodiscard]] std::string key() const;
  /// Removes the tuple, if this attempt knows of one.
  [[nodiscard]] std::optional<wire::Change> removal() const;

 private:
  [[nodiscard]] bool is_later(const client::Checkpoint& other) const;
  void read(std::function<void(std::optional<client::Checkpoint>)> then);
  void start_saving();
  void write();
  void saved();

  client::Grid& grid_;
  client::Blobs& blobs_;
  client::Run run_;
  client::Checkpoint mine_;
  wire::TupleId version_{};
  wire::PinId pin_{};
  bool overtaken_ = false;

  std::vector<wire::Content> current_;
  std::vector<wire::Content> next_;
  std::function<void()> on_saved_;
  client::Handle step_;
};

}  // namespace skep::worker
