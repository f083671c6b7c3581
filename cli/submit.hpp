#pragma once

#include "cli/answer.hpp"
#include "cli/connect.hpp"
#include "jobs/desk/submission.hpp"
#include "jobs/run/gather.hpp"

namespace skep::cli {

/// The options that every job command takes, and the posting that they govern. The steps, in order:
/// `expect`, so that a bad destination shows before any work; read the input; then `submit`.
class Submitter {
 public:
  void declare(const Command& command);
  client::Terms& terms() { return terms_; }
  /// The job then runs on a private grid that has this program.
  void use_kernel(const std::string& program) {
    local_ = true;
    kernels_.push_back(program);
  }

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

  /// True if any of the words names data on the grid. The root then reads the inputs, so instead
  /// of a draft it gets a submission, in which each local file is replaced by its `upload`.
  static bool is_on_grid(const std::vector<std::string>& words);
  /// Gives a word that is a reference already back unchanged.
  std::string upload(const std::string& word);
  /// The same for `--each` or `--send`, whose local paths `gather` finds.
  std::vector<std::string> upload(const std::vector<std::string>& words,
                                  decltype(&jobs::run::gather_items) gather,
                                  const jobs::run::WalkRules& rules);
  Exit submit(jobs::desk::Submission submission);

 private:
  client::Posting& posting();
  /// `own` is false for a job that was already there.
  Exit see_through(const client::Job& job, bool own);

  client::Terms terms_;
  std::string id_;
  bool detach_ = false;
  bool local_ = false;
  std::vector<std::string> kernels_;
  Connector connector_;

  std::optional<client::Client> client_;
  std::unique_ptr<client::Posting> posting_;
  std::unique_ptr<Presenter> presenter_;
  /// Of a job of commands: its `-o`.
  std::string folder_to_remember_;
  std::shared_ptr<class ProgressBar> bar_;
};

}  // namespace skep::cli
