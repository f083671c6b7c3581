#include <doctest/doctest.h>

#include "jobs/planner.hpp"
#include "sim/arm.hpp"
#include "sim/experiment.hpp"
#include "sim/memory_grid.hpp"

namespace skep::sim {
namespace {

using namespace std::chrono_literals;

/// The simulator's job as a real kind: it divides any number of ways, and has no data.
class Divisible final : public jobs::JobKind {
 public:
  void split(const jobs::Order& order, const jobs::Capacity& capacity, jobs::Step& step) override {
    const double work = order.args.as<double>();
    const std::int64_t tasks = jobs::plan_split({{work}}, capacity).tasks;
    step.open({.tasks = tasks, .cost = {work / static_cast<double>(tasks)}});
  }
  jobs::Task task(const jobs::Order& /*order*/, const jobs::Stage& stage, std::int64_t /*index*/,
                  jobs::Context& /*context*/) override {
    return {stage.cost.work};
  }
  wire::Value execute(const wire::Value& /*args*/, jobs::Context& /*context*/) override {
    return {};
  }
  void compose(const jobs::Order& /*order*/, std::span<const jobs::Result> /*results*/,
               std::span<const std::int64_t> /*ended*/, jobs::Step& /*step*/) override {}
};

/// The mean turnaround of the scenario's jobs on a whole grid, with every message and commit.
double turnaround_in_full(const Setting& setting) {
  jobs::Kinds kinds;
  kinds["divisible"] = std::make_unique<Divisible>();
  MemoryGrid grid(std::move(kinds));
  const double rtt = setting.scenario.rtt;
  grid.set_weather([rtt](const wire::MemoryNetwork::Passage& passage) {
    const bool at_root = passage.device == MemoryGrid::key_of("composer") ||
                         passage.device == MemoryGrid::key_of("client");
    return std::vector{wire::to_duration(at_root ? 0 : rtt / 2)};
  });
  grid.start_device("composer", grid.profile({client::Role::composer}));
  for (std::size_t worker = 0; worker < static_cast<std::size_t>(setting.workers); ++worker) {
    node::Device::Profile profile = grid.profile({client::Role::executer});
    const double speed = profile.performance.speed = setting.speed_of(worker);
    grid.start_device(std::to_string(worker), profile, [speed](const jobs::Invocation& invocation) {
      const auto* call = std::get_if<jobs::ExecuteCall>(&invocation.call);
      return wire::to_duration(call != nullptr ? call->args.as<double>() / speed : 0);
    });
  }
  const client::Client client = grid.client();
  grid.loop().run_for(5s);
  const wire::Instant start = grid.loop().now();
  std::vector<client::Job> jobs;
  for (const Arrival& arrival : draw_arrivals(setting, 1)) {
    grid.loop().run_for(start + wire::to_duration(arrival.time) - grid.loop().now());
    jobs.push_back(client.prepare().post({"divisible", arrival.size}, "a job"));
  }
  double total = 0;
  for (const client::Job& job : jobs) total += wire::to_seconds(job.wait().took.value()) + rtt;
  return total / static_cast<double>(jobs.size());
}

TEST_CASE("the simulator agrees with a whole grid to within 10%") {
  for (const auto& setting : {std::pair(4, 3), {16, 1}, {16, 3}}) {
    const int workers = setting.first;
    const int burst = setting.second;
    const Scenario scenario{.workers = {workers},
                            .interarrival = {20},
                            .policies = {"bee"},
                            .runs = 1,
                            .duration = 40,
                            .warmup = 0,
                            .rtt = 0.05,
                            .sizes = {27},
                            .burst = burst,
                            .regular = true};
    CAPTURE(workers);
    CAPTURE(burst);
    const double simulated = run_experiment(scenario, 1).at(0).arms.at(0).turnaround;
    CHECK(simulated / turnaround_in_full({scenario, workers, 20}) ==
          doctest::Approx(1).scale(0).epsilon(0.1));
  }
}

TEST_CASE("the bound serves the shortest remaining work first, at the pooled speed") {
  const Scenario scenario{.speeds = {1, 3}, .rtt = 0.25};
  CHECK(bound_turnarounds({scenario, 2}, {{0, 40}, {2, 4}, {9, 12}, {100, 8}}) ==
        std::vector<double>{12, 2, 6, 3});
}

TEST_CASE("whole jobs on one worker queue as M/G/1 predicts") {
  const Scenario scenario{.workers = {1},
                          .interarrival = {20},
                          .policies = {"whole"},
                          .duration = 1e5,
                          .speeds = {1},
                          .sizes = {5, 15}};
  const double wait = (25.0 + 225) / 2 / 20 / (2 * (1 - 0.5));
  CHECK(run_experiment(scenario, 1).at(0).arms.at(0).turnaround ==
        doctest::Approx(10 + wait).epsilon(0.03));
}

TEST_CASE("in a short form of the paper's experiment, bee is near the bound and ahead at 50 ms") {
  for (const char* name : {"paper", "wan"}) {
    Scenario scenario = load_scenario(name);
    scenario.interarrival = {4, 60};
    scenario.duration = 600;
    scenario.runs = 1;
    for (const Findings& findings : run_experiment(scenario, 1)) {
      const double bee = findings.arms.at(0).speedup;
      CHECK(bee / findings.bound_speedup >= (scenario.rtt > 0 ? 0.75 : 0.85));
      CHECK(bee <= findings.bound_speedup * 1.001);
      for (const Figures& arm : findings.arms)
        CHECK((arm.speedup <= bee || (scenario.rtt == 0 && arm.policy == "fine")));
    }
  }
}

TEST_CASE("in the deadline test, lateness is at most 0.7 of that with equal shares") {
  Scenario scenario = load_scenario("deadlines");
  scenario.runs = 2;
  double bee = 0;
  double equal = 0;
  for (const Findings& findings : run_experiment(scenario, 1)) {
    CHECK(findings.jobs == 2 * 60);
    bee += findings.arms.at(0).lateness.value();
    equal += findings.arms.at(1).lateness.value();
  }
  CHECK(bee < 0.7 * equal);
}

TEST_CASE("every scenario ends without each mechanism, and a seed replays it") {
  for (const char* name : {"sleep", "bursts", "composing", "stragglers"}) {
    Scenario scenario = load_scenario(name);
    scenario.policies = mechanism_arms();
    scenario.runs = 1;
    scenario.warmup = 0;
    scenario.duration = 90;
    const wire::Value first = wire::to_value(run_experiment(scenario, 7));
    CHECK(first == wire::to_value(run_experiment(scenario, 7)));
    CHECK(first != wire::to_value(run_experiment(scenario, 8)));
  }
}

}  // namespace
}  // namespace skep::sim
