#include "kernels/fft/fft_kind.hpp"

#include "jobs/arrays/input_stream.hpp"
#include "jobs/arrays/sizing.hpp"
#include "kernels/fft/outliner.hpp"
#include "kernels/fft/projection.hpp"
#include "kernels/fft/recipe.hpp"

namespace skep::kernels {
namespace {

struct FftPlan {
  FftStage stage;
  /// The outputs of the stage before, if there was one.
  std::vector<wire::Piece> sources;
  SKEP_FIELDS(stage, sources)
};

/// What has come of the one open stage so far.
struct FftState {
  FftStage stage;
  /// By task, if another stage is to read them.
  std::vector<wire::Piece> outputs;
  jobs::Outlines outlines;
  SKEP_FIELDS(stage, outputs, outlines)
};

std::int64_t passes_from(std::optional<FftPass> pass) {
  return pass ? 1 + passes_from(next_pass(*pass)) : 0;
}

void open_stage(const FftPlan& plan, jobs::Step& step) {
  const FftStage& stage = plan.stage;
  const client::Cost whole = fft_workload(stage.transform, 1).whole;
  const double each_pass =
      whole.work / static_cast<double>(passes_from(first_pass(stage.split.method)));
  step.work_later = each_pass * static_cast<double>(passes_from(stage.pass) - 1);
  step.open({.plan = wire::to_value(plan),
             .tasks = plan.stage.task_count(),
             .checking = jobs::Checking::sample,
             .cost = {each_pass / static_cast<double>(stage.task_count()),
                      whole.bytes / stage.task_count()}});
  step.state = wire::to_value(FftState{.stage = plan.stage});
}

std::int64_t output_points(const FftTask& task) { return task.lines.size() * task.output_length(); }

/// Makes the result of a last pass a part of the answer.
void add_to_answer(const jobs::Result& result, FftState& state, jobs::Step& step) {
  const FftTask task = state.stage.task(result.task);
  const std::int64_t bytes = task.answer_points() * size_of(jobs::Element::complex128);
  if (bytes > 0) {
    step.parts.push_back({.value = wire::to_value(jobs::Tile{task.answer_placement()}),
                          .pieces = {result.outputs.at(0).slice(0, bytes)}});
  }
  std::vector<jobs::Outline>& outlines = state.outlines.signals;
  outlines.resize(jobs::to_size(std::min(task.transform.signals, jobs::kOutlinedSignals)));
  std::size_t signal = jobs::to_size(outlined_signals(task).begin);
  for (const jobs::Outline& found : wire::from_value<jobs::Outlines>(result.value).signals) {
    jobs::Outline& outline = outlines.at(signal++);
    outline = merge(outline, found, task.transform);
  }
}

class FftKind final : public jobs::JobKind {
 public:
  void split(const jobs::Order& order, const jobs::Capacity& capacity, jobs::Step& step) override {
    const jobs::Transform transform = wire::from_value<jobs::FftArgs>(order.args).transform;
    if (transform.length < 1 || transform.signals < 0) {
      throw wire::BadInput("a signal needs at least one sample");
    }
    if (transform.signals == 0) return;
    const jobs::Split planned = jobs::plan_split(fft_workload(transform, capacity.slots), capacity);
    const std::optional<FftSplit> split = split_fft(transform, planned.tasks, capacity.task_memory);
    if (!split) jobs::throw_too_large(capacity);
    const FftStage stage{transform, *split, first_pass(split->method)};
    open_stage({.stage = stage}, step);
    step.cluster = planned.cluster;
    // A table of one group is still two stages, so two tasks.
    const std::int64_t tasks =
        std::max<std::int64_t>(stage.task_count(), next_pass(stage.pass) ? 2 : 1);
    step.summary = describe(*split) + ", " + jobs::split_reason(tasks, planned);
  }

  jobs::Task task(const jobs::Order& order, const jobs::Stage& stage, std::int64_t index,
                  jobs::Context& /*context*/) override {
    const auto plan = wire::from_value<FftPlan>(stage.plan);
    const FftTask task = plan.stage.task(index);
    return {wire::to_value(task),
            fft_inputs(task, plan.sources.empty() ? order.inputs : plan.sources)};
  }

  wire::Value execute(const wire::Value& args, jobs::Context& context) override {
    const auto task = wire::from_value<FftTask>(args);
    const LineBlock block = run_fft_task(task, context);
    const Line output = block.points().first(jobs::to_size(output_points(task)));
    context.add_output(wire::bytes_of(output));
    return wire::to_value(outline_output(task, output));
  }

  std::optional<std::string> check(const wire::Value& args, const wire::Value& value,
                                   std::size_t outputs, jobs::Context& context) override {
    const auto task = wire::from_value<FftTask>(args);
    const std::int64_t bytes = output_points(task) * size_of(jobs::Element::complex128);
    if (auto fault = jobs::check_output_size(context, outputs, bytes)) return fault;
    const auto output = wire::view_as<Complex>(context.input(context.input_count() - 1));
    if (auto fault = check_projection(task, output, context)) return fault;
    try {
      if (outlines_agree(task, output, wire::from_value<jobs::Outlines>(value))) return {};
    } catch (const wire::BadInput& malformed) {
      return malformed.what();
    }
    return "the outline is not that of the output";
  }

  void compose(const jobs::Order& /*order*/, std::span<const jobs::Result> results,
               std::span<const std::int64_t> ended, jobs::Step& step) override {
    auto state = wire::from_value<FftState>(step.state);
    const std::optional<FftPass> next = next_pass(state.stage.pass);
    if (next) state.outputs.resize(jobs::to_size(state.stage.task_count()));
    for (const jobs::Result& result : results) {
      if (next) {
        state.outputs.at(jobs::to_size(result.task)) = result.outputs.at(0);
      } else {
        add_to_answer(result, state, step);
      }
    }
    if (ended.empty()) {
      step.state = wire::to_value(state);
    } else if (next) {
      state.stage.pass = *next;
      open_stage({state.stage, std::move(state.outputs)}, step);
    } else {
      step.parts.push_back({.value = wire::to_value(state.outlines)});
      step.state = {};
    }
  }
};

}  // namespace

std::unique_ptr<jobs::JobKind> make_fft() { return std::make_unique<FftKind>(); }

}  // namespace skep::kernels
