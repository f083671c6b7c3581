#include "tests/storm/tally.hpp"

#include <fmt/core.h>

#include "jobs/context.hpp"

namespace skep::storm {
namespace {

struct TallyTask {
  std::int64_t salt = 0;
  std::int64_t stage = 0;
  std::int64_t index = 0;
  SKEP_FIELDS(salt, stage, index)
};

std::string scrambled(std::string_view share) {
  std::string output(share);
  for (char& byte : output) byte = static_cast<char>(~byte);
  return output;
}

std::int64_t sum_of(std::string_view data) {
  return static_cast<std::int64_t>(std::hash<std::string_view>()(data) >> 24);
}

class TallyKind final : public jobs::JobKind {
 public:
  explicit TallyKind(const std::set<std::int64_t>& poisoned) : poisoned_(poisoned) {}

  void split(const jobs::Order& order, const jobs::Capacity& /*capacity*/,
             jobs::Step& step) override {
    const auto tally = wire::from_value<Tally>(order.args);
    step.state = wire::List();
    step.work_later = static_cast<double>(tally.tasks);
    step.open({.tasks = tally.tasks,
               .window = tally.window,
               .checking = jobs::Checking::all,
               .cost = {1}});
  }

  jobs::Task task(const jobs::Order& order, const jobs::Stage& stage, std::int64_t index,
                  jobs::Context& /*context*/) override {
    const auto tally = wire::from_value<Tally>(order.args);
    const wire::Piece input =
        stage.number == 1 ? order.inputs.at(0).slice(index * tally.bytes, tally.bytes)
                          : wire::from_value<wire::Piece>(
                                stage.plan.as<wire::List>().at(static_cast<std::size_t>(index)));
    return {wire::to_value(TallyTask{tally.salt, stage.number, index}), {input}};
  }

  wire::Value execute(const wire::Value& args, jobs::Context& context) override {
    const auto task = wire::from_value<TallyTask>(args);
    if (task.index == 0) context.save_checkpoint("half way");
    if (task.index == 0 && poisoned_.contains(task.salt))
      throw std::runtime_error("it is poisoned");
    if (task.stage == 2) return sum_of(context.input(0));
    context.add_output(scrambled(context.input(0)));
    return 0;
  }

  std::optional<std::string> check(const wire::Value& /*args*/, const wire::Value& /*value*/,
                                   std::size_t /*outputs*/, jobs::Context& context) override {
    if (context.input(1) == scrambled(context.input(0))) return std::nullopt;
    return "it is not its input, scrambled";
  }

  /// Each result becomes a part of the answer, so one that is composed twice shows.
  void compose(const jobs::Order& order, std::span<const jobs::Result> results,
               std::span<const std::int64_t> ended, jobs::Step& step) override {
    const auto tally = wire::from_value<Tally>(order.args);
    wire::List outputs = step.state.as<wire::List>();
    for (const jobs::Result& result : results) {
      step.parts.push_back({wire::List{result.stage, result.task, result.value}});
      if (result.stage == 1) outputs.push_back(wire::to_value(result.outputs.at(0)));
    }
    if (std::ranges::count(ended, 1) > 0) {
      step.work_later = 0;
      step.open({.plan = std::exchange(outputs, {}),
                 .tasks = tally.tasks,
                 .window = tally.window,
                 .cost = {1}});
    }
    step.state = outputs;
  }

 private:
  const std::set<std::int64_t>& poisoned_;
};

}  // namespace

std::string Tally::input() const {
  std::string data;
  // Jobs have some shares in common, as jobs on the same files do.
  for (std::int64_t task = 0; task < tasks; ++task)
    data.append(static_cast<std::size_t>(bytes), static_cast<char>(task + salt % 3));
  return data;
}

std::string Tally::fault_in(const std::vector<client::Part>& answer,
                            const client::JobStatus& status) const {
  std::set<std::pair<std::int64_t, std::int64_t>> composed;
  std::int64_t sum = 0;
  for (const client::Part& part : answer) {
    const auto numbers = wire::from_value<std::vector<std::int64_t>>(part.value);
    if (!composed.emplace(numbers.at(0), numbers.at(1)).second)
      return fmt::format("task {}.{} counts twice", numbers[0], numbers[1]);
    sum += numbers.at(2);
  }
  if (std::ssize(composed) != 2 * tasks || status.tasks.done != 2 * tasks ||
      status.tasks.total != 2 * tasks) {
    return fmt::format("of {} tasks, {} are composed and {} of {} are counted", 2 * tasks,
                       composed.size(), status.tasks.done, status.tasks.total);
  }
  const wire::Content data = wire::Content::of(input());
  for (std::int64_t task = 0; task < tasks; ++task)
    sum -= sum_of(scrambled(data.slice(task * bytes, bytes).read()));
  return sum == 0 ? "" : "its sum is wrong";
}

jobs::Kinds tally_kinds(const std::set<std::int64_t>& poisoned) {
  jobs::Kinds kinds;
  kinds[kTallyKind] = std::make_unique<TallyKind>(poisoned);
  return kinds;
}

}  // namespace skep::storm
