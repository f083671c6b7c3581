#pragma once

#include <map>

#include "jobs/front_end.hpp"
#include "jobs/run/bundle.hpp"
#include "jobs/run/items.hpp"
#include "jobs/run/output_folder.hpp"

namespace skep::jobs {

/// Delivers a run job's answer in item order, each item as soon as all before it are there:
/// its stdout, its stderr, and its files.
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

 private:
  void deliver(const std::vector<client::Result>& results);
  void deliver(const client::Result& result, std::size_t output, const wire::Content& content);
  void print_stdout(const wire::Content& content);
  void place(const client::Result& result, const run::BundleEntry& entry,
             const wire::Content& piece);
  /// Whether an earlier, failed attempt at the item is what left this file there.
  bool left_by_failure(std::int64_t item, const std::string& name, const wire::File& file);

  client::Order order_;
  run::Args args_;
  std::int64_t round_;
  PieceReader& reader_;
  run::OutputFolder& folder_;
  Sinks sinks_;

  std::int64_t next_ = 0;
  std::map<std::int64_t, client::Result> early_;
  std::multimap<std::int64_t, std::vector<wire::Piece>> failed_bundles_;
  std::vector<run::BundleEntry> listing_;
  std::vector<std::string> failures_;
  bool header_printed_ = false;
  bool all_placed_ = true;
};

/// Names a result's item. A task that never returned has no label, so the order's list is read.
std::string label_of(const client::Result& result, const client::Order& order, PieceReader& reader);

}  // namespace skep::jobs
