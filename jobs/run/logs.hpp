#pragma once

#include <map>

#include "jobs/front_end.hpp"
#include "jobs/run/shapes.hpp"

namespace skep::jobs {

/// Prints what a run job's commands write, as it comes, with each line under its item's name.
/// Running tasks are shown from their news, and the rest of their output when they end.
class RunLogs {
 public:
  /// `reader` must outlive this.
  RunLogs(client::Order order, PieceReader& reader, TextSink sink)
      : order_(std::move(order)), reader_(reader), sink_(std::move(sink)) {}

  void add(const client::Part& part);
  void add_news(std::int64_t task, const std::string& device, const wire::Value& news);

 private:
  /// How much of a running task's two streams has been printed.
  struct Shown {
    std::string device;
    std::array<std::int64_t, 2> bytes{};
  };

  void add(const client::Result& result);
  /// Starts each line with the label. `mid_line` carries over between runs of one stream.
  void print(const std::string& label, std::string_view text, bool& mid_line);
  void remark(const std::string& label, std::string_view text);

  client::Order order_;
  PieceReader& reader_;
  TextSink sink_;
  std::map<std::int64_t, Shown> running_;
};

}  // namespace skep::jobs
