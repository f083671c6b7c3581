#include <fmt/core.h>

#include "composer/conductor.hpp"

namespace skep::composer {
namespace {

namespace custom = jobs::custom;

const std::string kResultsBox = "results";

/// The state is the `custom::Plan`, and a stage's plan is its `custom::Call`.
class TaskConductor final : public Conductor {
 public:
  void begin(const Job& job, const custom::Plan& plan, client::Step& step) const override {
    if (plan.count < 0 || plan.count > custom::kMostTasks)
      throw wire::BadInput(
          fmt::format("it asks for {} tasks, and the most is {}", plan.count, custom::kMostTasks));
    step.summary = wire::plural(plan.count, "task") + ", and one that composes";
    if (plan.count == 0) return open_composing(step);
    client::Stage stage{.plan = wire::to_value(custom::Call{.count = plan.count}),
                        .tasks = plan.count};
    for (const wire::Piece& input : job.order.inputs) stage.cost.shared_bytes += input.size;
    step.open(std::move(stage));
  }

  [[nodiscard]] std::vector<client::Task> tasks(
      const client::Order& order, const client::Stage& stage,
      std::span<const std::int64_t> indexes) const override {
    auto call = wire::from_value<custom::Call>(stage.plan);
    call.args = order.args;
    if (call.phase == custom::Phase::compose)
      return {{.args = wire::to_value(call), .boxes = {kResultsBox}, .letters = call.count}};
    call.files = order.inputs.size();
    std::vector<client::Task> made;
    made.reserve(indexes.size());
    for (const std::int64_t index : indexes) {
      call.index = index;
      made.push_back({wire::to_value(call), order.inputs});
    }
    return made;
  }

  [[nodiscard]] std::string name_of(const client::Stage& stage, std::int64_t index) const override {
    const bool composing =
        wire::from_value<custom::Call>(stage.plan).phase == custom::Phase::compose;
    return composing ? "composing the answer" : fmt::format("the task with index {}", index);
  }

  void compose(const Job& /*job*/, std::span<const client::Result> results, bool stage_ended,
               client::Step& step) const override {
    const bool has_tasks = wire::from_value<custom::Plan>(step.state).count > 0;
    if (!has_tasks || results.front().stage > 1)
      return step.parts.push_back(answer_in(results.front()));
    for (const client::Result& result : results) {
      if (result.outputs.size() != 1) throw wire::BadInput("a task gave no result");
      step.letters.push_back({kResultsBox, result.task, result.outputs.front()});
    }
    if (stage_ended) open_composing(step);
  }

 private:
  static void open_composing(client::Step& step) {
    const custom::Call call{.phase = custom::Phase::compose,
                            .count = wire::from_value<custom::Plan>(step.state).count};
    step.open({.plan = wire::to_value(call), .tasks = 1});
  }
};

}  // namespace

const Conductor& task_conductor() {
  static const TaskConductor kConductor;
  return kConductor;
}

}  // namespace skep::composer
