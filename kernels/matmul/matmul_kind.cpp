#include "kernels/matmul/matmul_kind.hpp"

#include <cmath>

#include "jobs/arrays/input_stream.hpp"
#include "jobs/arrays/sizing.hpp"
#include "kernels/matmul/compute.hpp"
#include "kernels/matmul/freivalds.hpp"

namespace skep::kernels {
namespace {

/// A stage's plan, with the outputs of the stage before. The job's state has the same form, and
/// gathers the outputs of the open stage if another is to read them.
struct MatmulPlan {
  MatmulStage stage;
  std::vector<wire::Piece> outputs;
  SKEP_FIELDS(stage, outputs)
};

void open_stage(const MatmulPlan& plan, jobs::Step& step) {
  const MatmulSplit& split = plan.stage.split;
  const client::Cost product = product_cost(plan.stage.args, split);
  // The other passes only copy, and take little time beside the products.
  step.work_later = plan.stage.pass == MatmulPass::regroup
                        ? product.work * static_cast<double>(split.products())
                        : 0;
  step.open({.plan = wire::to_value(plan),
             .tasks = plan.stage.task_count(),
             .checking = jobs::Checking::all,
             .cost = plan.stage.pass == MatmulPass::product ? product : client::Cost()});
  step.state = wire::to_value(MatmulPlan{.stage = plan.stage});
}

std::string_view text_of(const jobs::Pages& pages) { return wire::bytes_of(pages.bytes()); }

/// Devices differ in the NaN that they make.
template <class Real>
bool same_reals(std::string_view one, std::string_view other) {
  const auto numbers = wire::view_as<Real>(one);
  return std::equal(numbers.begin(), numbers.end(), wire::view_as<Real>(other).begin(),
                    [](Real a, Real b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

std::optional<std::string> find_fault(const ProductTask& task, jobs::Context& context) {
  return check_product(task, context);
}

/// Regrouping and summing are exact on every device, and as cheap as any check of them.
template <class ExactTask>
std::optional<std::string> find_fault(const ExactTask& task, jobs::Context& context) {
  const jobs::Pages own = compute(task, context);
  const std::string_view output = context.input(context.input_count() - 1);
  const auto same = task.element == jobs::Element::float32 ? same_reals<float> : same_reals<double>;
  if (task.element == jobs::Element::int64 ? text_of(own) == output : same(text_of(own), output))
    return std::nullopt;
  return "the output does not follow from the inputs";
}

class MatmulKind final : public jobs::JobKind {
 public:
  void split(const jobs::Order& order, const jobs::Capacity& capacity, jobs::Step& step) override {
    const auto args = wire::from_value<jobs::MatmulArgs>(order.args);
    // Such a product is empty or all zeros, which the front end writes by itself.
    if (std::min({args.rows, args.inner, args.columns}) <= 0) return;
    const jobs::Split planned = jobs::plan_split(matmul_workload(args), capacity);
    const std::optional<MatmulSplit> split = split_matmul(args, planned.tasks, capacity);
    if (!split) jobs::throw_too_large(capacity);
    const MatmulPass pass = split->bands > 0 ? MatmulPass::regroup : MatmulPass::product;
    open_stage({.stage = {args, *split, pass}}, step);
    step.summary = describe(*split) + ", " + jobs::split_reason(split->products(), planned);
  }

  jobs::Task task(const jobs::Order& order, const jobs::Stage& stage, std::int64_t index,
                  jobs::Context& /*context*/) override {
    const auto plan = wire::from_value<MatmulPlan>(stage.plan);
    return plan.stage.task(index, order.inputs, plan.outputs);
  }

  wire::Value execute(const wire::Value& args, jobs::Context& context) override {
    std::visit([&](const auto& task) { context.add_output(text_of(compute(task, context))); },
               wire::from_value<MatmulTask>(args));
    return {};
  }

  std::optional<std::string> check(const wire::Value& args, const wire::Value& /*value*/,
                                   std::size_t outputs, jobs::Context& context) override {
    const auto check_task = [&](const auto& task) {
      auto fault = jobs::check_output_size(context, outputs, task.output_bytes());
      return fault ? fault : find_fault(task, context);
    };
    return std::visit(check_task, wire::from_value<MatmulTask>(args));
  }

  void compose(const jobs::Order& /*order*/, std::span<const jobs::Result> results,
               std::span<const std::int64_t> ended, jobs::Step& step) override {
    auto state = wire::from_value<MatmulPlan>(step.state);
    const std::optional<MatmulPass> next = state.stage.next_pass();
    if (!next) {
      for (const jobs::Result& result : results) {
        step.parts.push_back(
            {wire::to_value(state.stage.answer_tile(result.task)), {result.outputs.at(0)}});
      }
      return;
    }
    state.outputs.resize(jobs::to_size(state.stage.task_count()));
    for (const jobs::Result& result : results) {
      state.outputs.at(jobs::to_size(result.task)) = result.outputs.at(0);
    }
    if (ended.empty()) {
      step.state = wire::to_value(state);
    } else {
      state.stage.pass = *next;
      open_stage(state, step);
    }
  }
};

}  // namespace

std::unique_ptr<jobs::JobKind> make_matmul() { return std::make_unique<MatmulKind>(); }

}  // namespace skep::kernels
