#pragma once

#include "cli/answer.hpp"
#include "cli/connect.hpp"

namespace skep::cli {

/// The options that every job command takes, and the posting that they govern. The steps, in order:
/// `expect`, so that a bad destination shows before any work; read the input; then `submit`.
class Submitter {
 public:
  void declare(const Command& command);
  client::Terms& terms() { return terms_; }

  void expect(const std::string& kind, const Destination& destination);

  [[nodiscard]] bool is_private() const { return local_; }
  [[nodiscard]] bool is_detached() const { return detach_; }

  /// For a front end that must upload some data before it can write its draft.
  const client::Client& client();
  std::vector<wire::Piece> store(std::vector<wire::Content> contents);
  /// Says how much is about to be stored, for the progress bar.
  void announce(std::int64_t bytes);

  /// Posts the job and, unless it is detached, presents its answer.
  Exit submit(jobs::Draft draft);

 private:
  client::Posting& posting();
  void require_known_devices();

  client::Terms terms_;
  std::string id_;
  bool detach_ = false;
  bool local_ = false;
  Connector connector_;

  std::optional<client::Client> client_;
  std::unique_ptr<client::Posting> posting_;
  std::unique_ptr<Presenter> presenter_;
  std::shared_ptr<class ProgressBar> bar_;
};

}  // namespace skep::cli
