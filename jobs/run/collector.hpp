#pragma once

#include "jobs/front_end.hpp"
#include "jobs/run/bundle.hpp"
#include "jobs/run/items.hpp"
#include "jobs/run/output_folder.hpp"
#include "jobs/run/spool.hpp"

namespace skep::jobs {

/// Delivers a run job's answer. Each item's files are written as they come. Its stdout and stderr
/// are printed in item order, as soon as those of all earlier items have been.
class RunCollector {
 public:
  struct Sinks {
    TextSink out;
    TextSink err;
    /// One message for the user.
    TextSink say;
  };

  /// `round` is how often the job has been retried. `reader` and `folder` must outlive this.
  RunCollector(client::Order order, std::int64_t round, PieceReader& reader,
               run::OutputFolder& folder, Sinks sinks);

  void add(const client::Part& part);
  /// Delivers what is left, which follows gaps if the job ended early. Then it names each failed
  /// item, its device and the end of its stderr. False if a file could not be placed as asked.
  bool finish();
  /// Why a file was not written under any name, if that has happened.
  [[nodiscard]] const std::string& first_loss() const { return first_loss_; }

 private:
  void write_files(const std::vector<client::Result>& results);
  void place(const client::Result& result, const run::BundleEntry& entry,
             const wire::Content& piece);
  /// Prints the results that wait in the spool, up to the first gap or else past all gaps.
  void print_spooled(bool past_gaps);
  void print(const std::vector<client::Result>& results);
  void print_stdout(const wire::Content& content);
  void print_stderr(const client::Result& result, const wire::Content& content);
  void complain(const std::string& problem);

  client::Order order_;
  run::Args args_;
  std::int64_t round_;
  PieceReader& reader_;
  run::OutputFolder& folder_;
  Sinks sinks_;

  std::int64_t next_ = 0;
  std::int64_t received_ = 0;
  run::Spool early_;
  /// What to say about each failed item at the end, numbered from 0.
  run::Spool failures_;
  std::int64_t failure_count_ = 0;
  /// The patterns of `--collect` that no file has matched yet.
  std::vector<wire::Bytes> unmatched_;
  std::int64_t set_aside_ = 0;
  std::string first_loss_;
  bool header_printed_ = false;
  bool all_placed_ = true;
};

/// Names a result's item. A task that never returned has no label, so the order's list is read.
std::string label_of(const client::Result& result, const client::Order& order, PieceReader& reader);

}  // namespace skep::jobs
