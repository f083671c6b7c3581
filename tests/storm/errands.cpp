#include "tests/storm/errands.hpp"

#include <fmt/core.h>

#include <numeric>

#include "client/job_tuples.hpp"
#include "jobs/context.hpp"
#include "library/users_kind.hpp"
#include "tests/storm/tally.hpp"
#include "wire/codec.hpp"

namespace skep::storm {
namespace {

struct Sum {
  std::int64_t tasks = 0;
  std::int64_t term = 1;
  SKEP_FIELDS(tasks, term)

  [[nodiscard]] std::int64_t split(const Capacity& /*capacity*/) const { return tasks; }
  [[nodiscard]] std::int64_t execute(const Task& /*task*/) const { return term; }
  static std::int64_t compose(const std::vector<std::int64_t>& terms) {
    return std::reduce(terms.begin(), terms.end());
  }
};

/// An item's result is its square.
class CommandsKind final : public jobs::JobKind {
 public:
  void split(const jobs::Order& order, const jobs::Capacity& /*capacity*/,
             jobs::Step& step) override {
    step.open({.tasks = order.args.as<std::int64_t>(), .window = 8, .tolerant = true});
  }
  jobs::Task task(const jobs::Order& /*order*/, const jobs::Stage& /*stage*/, std::int64_t index,
                  jobs::Context& /*context*/) override {
    return {index};
  }
  wire::Value execute(const wire::Value& args, jobs::Context& /*context*/) override {
    return args.as<std::int64_t>() * args.as<std::int64_t>();
  }
  void compose(const jobs::Order& /*order*/, std::span<const jobs::Result> results,
               std::span<const std::int64_t> /*ended*/, jobs::Step& step) override {
    for (const jobs::Result& result : results) {
      if (result.failure.empty()) step.parts.push_back({wire::List{result.task, result.value}});
    }
  }
};

}  // namespace

wire::Value with_term(const wire::Value& args, std::int64_t term) {
  return wire::to_value(Sum{wire::from_value<Sum>(args).tasks, term});
}

Errand tally_errand(World& world, std::int64_t salt) {
  const std::int64_t tasks = 1 + world.below(world.one_in(4) ? 12 : 4);
  const Tally tally{salt, tasks, world.one_in(3) ? 8 : wire::kInlineBytes + 1,
                    1 + world.below(2 * tasks)};
  return {{kTallyKind, wire::to_value(tally)},
          tally.input(),
          [tally](const client::Client& /*client*/, const auto& answer, const auto& status) {
            return tally.fault_in(answer, status);
          }};
}

Errand commands_errand(std::int64_t items) {
  const auto fault_in = [items](const client::Client& /*client*/,
                                const std::vector<client::Part>& answer,
                                const client::JobStatus& /*status*/) -> std::string {
    std::set<std::int64_t> seen;
    for (const client::Part& part : answer) {
      const auto pair = wire::from_value<std::vector<std::int64_t>>(part.value);
      if (!seen.insert(pair.at(0)).second) return fmt::format("item {} counts twice", pair[0]);
      if (pair.at(1) != pair[0] * pair[0]) return fmt::format("item {} is half done", pair[0]);
    }
    return std::ssize(seen) == items ? "" : "items are missing";
  };
  return {.order = {client::kCommandKind, items}, .fault_in = fault_in};
}

Errand sum_errand(std::int64_t tasks) {
  const auto fault_in = [tasks](const client::Client& client,
                                const std::vector<client::Part>& answer,
                                const client::JobStatus& /*status*/) -> std::string {
    if (answer.size() != 1) return fmt::format("it has {} answers", answer.size());
    std::int64_t sum = 0;
    client.read(answer.front().pieces, [&](std::size_t /*index*/, const wire::Content& data) {
      sum = wire::decode(data.read()).as<std::int64_t>();
    });
    return sum == tasks || sum == tasks * kNewerTerm
               ? ""
               : fmt::format("{} tasks sum to {}", tasks, sum);
  };
  return {.order = {kSumKind, wire::to_value(Sum{tasks})}, .fault_in = fault_in};
}

jobs::Kinds storm_kinds(const std::set<std::int64_t>& poisoned) {
  jobs::Kinds kinds = tally_kinds(poisoned);
  kinds[client::kCommandKind] = std::make_shared<CommandsKind>();
  kinds[kSumKind] = job_kind_of(kind<Sum>(kSumKind));
  return kinds;
}

}  // namespace skep::storm
