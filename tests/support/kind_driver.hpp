#pragma once

#include <map>

#include "jobs/front_end.hpp"
#include "jobs/kind.hpp"

namespace skep::test {

/// Runs a job of one kind in this thread, with no grid: for testing the kind by itself.
/// It runs the tasks oldest first, and checks every result of a stage that can be checked.
class KindDriver : public jobs::PieceReader {
 public:
  /// May damage a result's value or outputs before they are checked.
  using Tamper = std::function<void(const jobs::Result& result, wire::Value& value,
                                    std::vector<std::string>& outputs)>;

  explicit KindDriver(jobs::JobKind& kind) : kind_(kind) {}

  /// Returns the answer, or as much as there is after `max_tasks` tasks.
  std::vector<jobs::Part> run(const jobs::Draft& draft, const jobs::Capacity& capacity = {});
  void read(std::span<const wire::Piece> pieces, const Visitor& visit) override;

  /// Applied to the first attempt at each task. A rejected task is run again.
  Tamper tamper;
  std::int64_t max_tasks = 100'000;

  /// What the last run did.
  std::int64_t tasks_run = 0;
  std::int64_t stages_opened = 0;
  std::int64_t largest_task_bytes = 0;
  std::int64_t bytes_read_back = 0;
  std::vector<std::string> rejections;

 private:
  wire::Piece keep(std::string data);
  [[nodiscard]] std::vector<wire::Content> contents(std::span<const wire::Piece> pieces) const;
  jobs::Result attempt(const jobs::Order& order, const jobs::Stage& stage, std::int64_t index,
                       bool first);

  jobs::JobKind& kind_;
  std::vector<wire::Content> blobs_;
};

}  // namespace skep::test
