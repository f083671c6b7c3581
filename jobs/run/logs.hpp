#pragma once

#include <map>

#include "jobs/front_end.hpp"
#include "jobs/run/shapes.hpp"
#include "wire/range_set.hpp"

namespace skep::jobs {

/// Prints what a run job's commands write, as it comes, with each line under its item's name.
/// Running tasks are shown from their news, and the rest of their output when they end.
class RunLogs {
 public:
  /// `reader` must outlive this.
  RunLogs(client::Order order, PieceReader& reader, TextSink sink)
      : order_(std::move(order)), reader_(reader), sink_(std::move(sink)) {}

  void add(const client::Part& part);
  /// A task that was stopped has `streams`: all that it had printed.
  void add_news(std::int64_t task, const std::string& device, const wire::Value& news,
                const std::vector<wire::Piece>& streams);

 private:
  /// How much of a running task's two streams has been printed.
  struct Shown {
    std::string device;
    std::array<std::int64_t, 2> bytes{};
  };

  void add(const client::Result& result);
  /// Prints what has not been shown of a task's two streams.
  void print_rest(std::int64_t task, const std::string& device, const std::string& label,
                  const std::vector<wire::Piece>& streams);
  /// Starts each line with the label. `mid_line` carries over between runs of one stream.
  void print(const std::string& label, std::string_view text, bool& mid_line);
  void remark(const std::string& label, std::string_view text);

  client::Order order_;
  PieceReader& reader_;
  TextSink sink_;
  std::map<std::int64_t, Shown> running_;
  /// What these have said on earlier attempts is stale.
  wire::RangeSet succeeded_;
};

}  // namespace skep::jobs
