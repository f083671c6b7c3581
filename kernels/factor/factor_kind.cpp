#include "kernels/factor/factor_kind.hpp"

#include <fmt/core.h>

#include "jobs/factor/shapes.hpp"
#include "kernels/factor/agenda.hpp"
#include "kernels/factor/check.hpp"
#include "kernels/factor/execute.hpp"
#include "kernels/factor/schedule.hpp"

namespace skep::kernels::factor {
namespace {

std::string summary_of(std::int64_t numbers, std::span<const Block> blocks, const Agenda& agenda) {
  const std::int64_t batches = count_batches(blocks, agenda.limits);
  std::string summary = fmt::format("{} in {} {}", wire::plural(numbers, "number"), batches,
                                    batches == 1 ? "batch" : "batches");
  if (agenda.searches.empty()) {
    summary += ", " + agenda.limits.reason;
  } else {
    summary += ", searching for factors of ";
    summary += wire::plural(std::ssize(agenda.searches), "hard composite");
  }
  return summary;
}

class FactorKind : public jobs::JobKind {
 public:
  void split(const jobs::Order& order, const jobs::Capacity& capacity, jobs::Step& step) override {
    const auto args = wire::from_value<jobs::factor::Args>(order.args);
    const std::vector<Block> blocks = jobs::factor::unpack_blocks(args.blocks);
    Block whole;
    for (const Block& block : blocks) whole += block;
    if (order.inputs.size() != 1 || order.inputs[0].size != whole.bytes) {
      throw wire::BadInput("the factor job's input does not match its list of blocks");
    }
    Agenda agenda{.limits = batch_limits(blocks, capacity), .window = capacity.slots + 1};
    agenda.open_stages(blocks, step);
    step.summary = summary_of(args.count, blocks, agenda);
    step.state = wire::to_value(agenda);
  }

  jobs::Task task(const jobs::Order& order, const jobs::Stage& stage, std::int64_t index,
                  jobs::Context& /*context*/) override {
    const auto plan = wire::from_value<Plan>(stage.plan);
    if (const auto* search = std::get_if<SearchPlan>(&plan)) {
      return {.args = wire::to_value(search_task(*search, index))};
    }
    const std::vector<std::int64_t>& cuts = std::get<WavePlan>(plan).cuts;
    const auto at = static_cast<std::size_t>(index);
    const BatchTask batch{.begin = cuts.at(at), .end = cuts.at(at + 1)};
    return {.args = wire::to_value(TaskArgs(batch)),
            .inputs = {order.inputs.at(0).slice(batch.begin, batch.end - batch.begin)}};
  }

  wire::Value execute(const wire::Value& args, jobs::Context& context) override {
    const auto task = wire::from_value<TaskArgs>(args);
    if (const auto* batch = std::get_if<BatchTask>(&task)) {
      return wire::to_value(execute_batch(*batch, context, words_));
    }
    if (const auto* curves = std::get_if<CurvesTask>(&task)) {
      return wire::to_value(execute_curves(*curves, words_));
    }
    return wire::to_value(execute_sieve(std::get<SieveTask>(task), words_));
  }

  Fault check(const wire::Value& args, const wire::Value& value, std::size_t outputs,
              jobs::Context& context) override {
    const auto task = wire::from_value<TaskArgs>(args);
    const auto* batch = std::get_if<BatchTask>(&task);
    if (outputs != (batch != nullptr ? 1 : 0)) return "it has the wrong number of outputs";
    try {
      if (batch != nullptr) {
        return check_batch(*batch, context.input(0), wire::from_value<BatchResult>(value),
                           context.input(1), words_);
      }
      const auto* curves = std::get_if<CurvesTask>(&task);
      return check_search(
          curves != nullptr ? curves->composite : std::get<SieveTask>(task).composite,
          wire::from_value<SearchResult>(value));
    } catch (const wire::BadInput& malformed) {
      return malformed.what();  // The result's fault, which must not fail the job as bad input.
    }
  }

  void compose(const jobs::Order& order, std::span<const jobs::Result> results,
               std::span<const std::int64_t> ended, jobs::Step& step) override {
    auto agenda = wire::from_value<Agenda>(step.state);
    for (const jobs::Result& result : results) agenda.take(result, step);
    for (const std::int64_t stage : ended) agenda.end_stage(stage);

    const auto args = wire::from_value<jobs::factor::Args>(order.args);
    const std::vector<Block> blocks = jobs::factor::unpack_blocks(args.blocks);
    agenda.open_stages(blocks, step);
    step.summary = summary_of(args.count, blocks, agenda);
    step.state = wire::to_value(agenda);
  }

 private:
  WordFactorer words_;
};

}  // namespace
}  // namespace skep::kernels::factor

std::unique_ptr<skep::jobs::JobKind> skep::kernels::make_factor() {
  return std::make_unique<factor::FactorKind>();
}
