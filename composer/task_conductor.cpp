// A tuple for each task costs more than a very short task does. So a job starts with single tasks,
// and once they prove short, those that are not yet on offer are cut anew into bundles.

#include <fmt/core.h>

#include <cmath>

#include "composer/conductor.hpp"
#include "composer/ledger.hpp"

namespace skep::composer {
namespace {

namespace custom = jobs::custom;

const std::string kResultsBox = "results";

/// A bundle is cut to take no more than about this long, and to give no more than this.
constexpr double kBundleSeconds = 0.01;
constexpr double kBundleBytes = 256 << 10;
constexpr std::int64_t kNarrowestBundle = 8;
constexpr std::int64_t kWidestBundle = 128;
/// Tasks are cut anew when the right width is this many times more, or less, than theirs.
constexpr std::int64_t kWorthCutting = 4;
constexpr std::int64_t kBundlesPerSlot = 8;
constexpr std::int64_t kLeastBundlesOnOffer = 16;
/// The mean share is trusted after the first number of tasks, and is that of about the second.
constexpr std::int64_t kTasksUntilKnown = 64;
constexpr std::int64_t kTasksInMean = 256;

/// A stage's plan.
struct Share {
  custom::Phase phase = custom::Phase::execute;
  /// Of the job's tasks.
  std::int64_t count = 0;
  /// The index of the stage's first one.
  std::int64_t first = 0;
  /// For composing.
  std::int64_t letters = 0;
  SKEP_FIELDS(phase, count, first, letters)
};

struct State {
  std::int64_t count = 0;
  /// The stage that has the job's last task.
  std::int64_t tail = 0;
  bool composing = false;
  /// Each has the results of one task or bundle.
  std::int64_t letters = 0;
  /// How much of a bundle one task fills.
  double mean_share = 0;
  std::int64_t measured = 0;
  SKEP_FIELDS(count, tail, composing, letters, mean_share, measured)

  void measure(const custom::Ran& ran, std::int64_t bytes) {
    const std::int64_t tasks = std::max<std::int64_t>(ran.tasks, 1);
    const double share =
        std::max(ran.seconds / kBundleSeconds, static_cast<double>(bytes) / kBundleBytes);
    measured = std::min(measured + tasks, kTasksInMean);
    mean_share += (share - mean_share * static_cast<double>(tasks)) / static_cast<double>(measured);
  }

  [[nodiscard]] std::int64_t width_for(std::int64_t tasks, std::int64_t slots) const {
    if (measured < kTasksUntilKnown) return 1;
    const double fitting = 1 / std::max(mean_share, 1.0 / kWidestBundle);
    const std::int64_t width =
        std::min<std::int64_t>(std::lround(fitting), tasks / (kBundlesPerSlot * slots));
    return width < kNarrowestBundle ? 1 : width;
  }
};

/// The job's tasks that one task of a stage stands for.
struct Span {
  std::int64_t first = 0;
  std::int64_t tasks = 0;
};

Span span_of(const Share& share, const client::Stage& stage, std::int64_t index) {
  const std::int64_t first = share.first + index * stage.width;
  return {first, std::min(stage.width, share.count - first)};
}

const client::StageProgress* find_stage(const Conductor::Job& job, std::int64_t number) {
  const auto found = std::ranges::find(
      job.stages, number, [](const client::StageProgress& each) { return each.stage.number; });
  return found != job.stages.end() ? &*found : nullptr;
}

class TaskConductor final : public Conductor {
 public:
  void begin(const Job& job, const custom::Plan& plan, client::Step& step) const override {
    if (plan.count < 0 || plan.count > custom::kMostTasks)
      throw wire::BadInput(
          fmt::format("it asks for {} tasks, and the most is {}", plan.count, custom::kMostTasks));
    step.summary = wire::plural(plan.count, "task") + ", and one that composes";
    State state{.count = plan.count};
    if (plan.count == 0) {
      open_composing(state, step);
    } else {
      state.tail = step.open(stage_for(job, state, {0, plan.count}, 1));
    }
    step.state = wire::to_value(state);
  }

  [[nodiscard]] std::vector<client::Task> tasks(
      const client::Order& order, const client::Stage& stage,
      std::span<const std::int64_t> indexes) const override {
    const auto share = wire::from_value<Share>(stage.plan);
    custom::Call call{.phase = share.phase, .args = order.args, .count = share.count};
    if (call.phase == custom::Phase::compose)
      return {{.args = wire::to_value(call), .boxes = {kResultsBox}, .letters = share.letters}};
    call.files = order.inputs.size();
    const bool bundled = stage.width > 1;
    std::vector<client::Task> made;
    made.reserve(indexes.size());
    for (const std::int64_t index : indexes) {
      const Span span = span_of(share, stage, index);
      call.index = span.first;
      call.bundle = bundled ? span.tasks : 0;
      made.push_back({.args = wire::to_value(call), .inputs = order.inputs, .bundle = bundled});
    }
    return made;
  }

  [[nodiscard]] std::string name_of(const client::Stage& stage, std::int64_t index) const override {
    const auto share = wire::from_value<Share>(stage.plan);
    if (share.phase == custom::Phase::compose) return "composing the answer";
    return fmt::format("the task with index {}", span_of(share, stage, index).first);
  }

  void compose(const Job& job, std::span<const client::Result> results, bool /*stage_ended*/,
               client::Step& step) const override {
    auto state = wire::from_value<State>(step.state);
    if (state.composing) return step.parts.push_back(answer_in(results.front()));
    for (const client::Result& result : results) take_in(job, result, state, step);
    cut_tail(job, state, step);
    if (step.opened.empty() && std::ranges::none_of(job.stages, is_open))
      open_composing(state, step);
    step.state = wire::to_value(state);
  }

 private:
  static client::Stage stage_for(const Job& job, const State& state, Span span,
                                 std::int64_t width) {
    client::Stage stage{.plan = wire::to_value(Share{.count = state.count, .first = span.first}),
                        .tasks = (span.tasks + width - 1) / width,
                        .width = width,
                        .counted = state.tail != 0};
    if (width > 1)
      stage.window = std::max(kLeastBundlesOnOffer, kBundlesPerSlot * job.capacity.slots);
    for (const wire::Piece& input : job.order.inputs) stage.cost.shared_bytes += input.size;
    return stage;
  }

  /// What a bundle has left undone is offered again, one task at a time.
  static void take_in(const Job& job, const client::Result& result, State& state,
                      client::Step& step) {
    const client::Stage& stage = find_stage(job, result.stage)->stage;
    const Span span = span_of(wire::from_value<Share>(stage.plan), stage, result.task);
    const auto ran = wire::from_value<custom::Ran>(result.value);
    if (ran.tasks < (stage.width > 1 ? 0 : 1) || ran.tasks > span.tasks ||
        !std::isfinite(ran.seconds) || result.outputs.size() != (ran.tasks > 0 ? 1 : 0)) {
      throw wire::BadInput("a task gave no result");
    }
    state.measure(ran, ran.tasks > 0 ? result.outputs.front().size : 0);
    if (ran.tasks > 0) {
      step.letters.push_back({kResultsBox, span.first, result.outputs.front()});
      ++state.letters;
    }
    if (ran.tasks < span.tasks)
      step.open(stage_for(job, state, {span.first + ran.tasks, span.tasks - ran.tasks}, 1));
  }

  static void cut_tail(const Job& job, State& state, client::Step& step) {
    const client::StageProgress* tail = find_stage(job, state.tail);
    // Each cut puts a new window on offer, so the next waits until work has got that far.
    if (tail == nullptr || tail->settled.empty() || reach_of(*tail) == tail->stage.tasks) return;
    const client::Stage& stage = tail->stage;
    const std::int64_t first =
        span_of(wire::from_value<Share>(stage.plan), stage, reach_of(*tail)).first;
    const std::int64_t width = state.width_for(state.count - first, job.capacity.slots);
    if (std::max(width, stage.width) < kWorthCutting * std::min(width, stage.width)) return;
    step.curtailed.push_back(state.tail);
    state.tail = step.open(stage_for(job, state, {first, state.count - first}, width));
  }

  static void open_composing(State& state, client::Step& step) {
    state.composing = true;
    const Share share{
        .phase = custom::Phase::compose, .count = state.count, .letters = state.letters};
    step.open({.plan = wire::to_value(share), .tasks = 1});
  }
};

}  // namespace

const Conductor& task_conductor() {
  static const TaskConductor kConductor;
  return kConductor;
}

}  // namespace skep::composer
