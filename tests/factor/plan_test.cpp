#include "jobs/factor/tuning.hpp"
#include "kernels/factor/schedule.hpp"
#include "tests/factor/factor_job.hpp"
#include "wire/codec.hpp"

namespace skep::test {
namespace {

using kernels::factor::CurvesTask;
using kernels::factor::SearchPlan;
using kernels::factor::SieveTask;

/// A job that has been split, and whose results the test makes up.
struct Planned {
  explicit Planned(std::string_view text, const jobs::Capacity& capacity = {}) {
    const jobs::Draft draft = job.build(text).draft;
    order = {.args = draft.args, .inputs = {wire::Piece::of(draft.inputs.at(0).read())}};
    job.kind->split(order, capacity, step);
  }

  void compose(const std::vector<jobs::Result>& results, const std::vector<std::int64_t>& ended) {
    step = {.state = step.state, .next_stage = step.next_stage};
    job.kind->compose(order, results, ended, step);
  }

  FactorJob job;
  jobs::Order order;
  jobs::Step step;
};

std::int64_t batches_for(std::string_view text, const jobs::Capacity& capacity) {
  std::int64_t tasks = 0;
  const Planned planned(text, capacity);
  for (const jobs::Stage& stage : planned.step.opened) tasks += stage.tasks.value();
  return tasks;
}

template <class T>
T plan_of(const jobs::Stage& stage) {
  return std::get<T>(wire::from_value<kernels::factor::Plan>(stage.plan));
}

jobs::Result find_of(std::int64_t stage, std::int64_t task, const jobs::factor::Factors& factors) {
  return {.stage = stage,
          .task = task,
          .value = wire::to_value(kernels::factor::SearchResult{factors})};
}

TEST_CASE("a job with no numbers is done at once") {
  FactorJob job;
  CHECK(job.factor(" \n").empty());
  CHECK(job.driver.stages_opened == 0);
}

TEST_CASE("a tiny job is one task however many slots there are") {
  const Planned planned(sequence(1, 1000), {.slots = 64});
  REQUIRE(planned.step.opened.size() == 1);
  CHECK(planned.step.opened[0].tasks == 1);
  CHECK(planned.step.opened[0].checking == jobs::Checking::sample);
  CHECK(planned.step.summary == "1000 numbers in 1 batch, since a split would not be faster");
}

TEST_CASE("a job has the tasks that the user asks for, if it has the numbers") {
  CHECK(batches_for("1 2 3", {.min_tasks = 8}) == 3);
  CHECK(batches_for("1 2 3 4 5 6 7 2^256+1", {.min_tasks = 8}) == 8);
  CHECK(batches_for(sequence(1, 100), {.min_tasks = 8}) >= 8);
  CHECK(batches_for(sequence(1, 50'000), {.min_tasks = 1000}) >= 1000);
}

TEST_CASE("a job of seconds gives every slot work") {
  constexpr std::uint64_t kFirst = std::uint64_t{1} << 63;
  CHECK(batches_for(sequence(kFirst, kFirst + 100'000), {.slots = 32}) >= 32);
}

TEST_CASE("an order whose input does not match its blocks is bad input") {
  Planned planned("12 13");
  planned.order.inputs[0] = wire::Piece::of("12\n");
  CHECK_THROWS_AS(planned.job.kind->split(planned.order, {}, planned.step), wire::BadInput);
}

TEST_CASE("a search tries each curve once with rising bounds, and the sieve once among them") {
  const SearchPlan plan{.composite = std::string(70, '1'), .first_curve = 20};
  std::int64_t next = plan.first_curve;
  std::int64_t spent = 0;
  int sieves = 0;
  for (std::int64_t index = 0; index < 500; ++index) {
    const auto task = kernels::factor::search_task(plan, index);
    if (const auto* curves = std::get_if<CurvesTask>(&task)) {
      REQUIRE(curves->first == next);
      REQUIRE(curves->end > next);
      REQUIRE(kernels::factor::b1_of(curves->end) >= kernels::factor::b1_of(next));
      spent += (curves->end - next) * jobs::factor::curve_cost(70, kernels::factor::b1_of(next));
      next = curves->end;
    } else {
      ++sieves;
      CHECK(spent > jobs::factor::sieve_cost(70) / 6);
      CHECK(spent < jobs::factor::sieve_cost(70) / 4);
    }
    REQUIRE(kernels::factor::curve_after(plan, index) == next);
  }
  CHECK(sieves == 1);
}

TEST_CASE("a composite beyond the reach of the sieve gets only curves, without end") {
  const SearchPlan plan{.composite = std::string(jobs::factor::kSieveDigits + 1, '1')};
  for (std::int64_t index = 0; index < 30'000; ++index) {
    REQUIRE(std::holds_alternative<CurvesTask>(kernels::factor::search_task(plan, index)));
  }
}

TEST_CASE("a cofactor that has had its share of curves goes straight to the sieve") {
  const SearchPlan plan{.composite = std::string(55, '1'), .first_curve = 500};
  CHECK(std::holds_alternative<SieveTask>(kernels::factor::search_task(plan, 0)));
}

TEST_CASE("the sieve splits a semiprime that the first curves cannot") {
  const Product product({prime_after("3^49"), prime_after("7^28")});
  CHECK(FactorJob().factor(product.token) == product.line);
}

TEST_CASE("the first find closes a search, and its cofactor goes on from the same curve") {
  const std::string composite(120, '1');
  const std::string cofactor(100, '3');
  Planned planned(composite, {.slots = 4});
  const kernels::factor::BatchResult batch{.end = 121, .unfinished = {{composite}}};
  planned.compose({{.stage = 1, .value = wire::to_value(batch)}}, {1});
  REQUIRE(planned.step.opened.size() == 1);
  const jobs::Stage search = planned.step.opened[0];
  CHECK(!search.tasks);
  CHECK(search.window == 5);
  CHECK(search.checking == jobs::Checking::all);

  planned.compose({find_of(search.number, 30, {{"7"}, {cofactor, cofactor}}),
                   find_of(search.number, 31, {{"11", "13"}, {}})},
                  {});
  CHECK(planned.step.closed == std::vector{search.number});
  CHECK(planned.step.parts.size() == 1);
  REQUIRE(planned.step.opened.size() == 1);
  const auto next = plan_of<SearchPlan>(planned.step.opened[0]);
  CHECK(next.composite == cofactor);
  CHECK(next.first_curve == kernels::factor::curve_after(plan_of<SearchPlan>(search), 30));
}

TEST_CASE("the state stays small while thousands of hard numbers pass through") {
  constexpr std::size_t kNumbers = 4000;
  const std::string composite(100, '1');
  std::string text;
  for (std::size_t i = 0; i < kNumbers; ++i) text += composite + "\n";
  Planned planned(text, {.slots = 2});

  std::size_t finished = 0;
  while (!planned.step.opened.empty()) {
    std::vector<jobs::Result> results;
    std::vector<std::int64_t> ended;
    for (const jobs::Stage& stage : planned.step.opened) {
      if (!stage.tasks) {
        results.push_back(find_of(stage.number, 0, {{"3", "5"}, {}}));
        continue;
      }
      const std::vector<std::int64_t> cuts = plan_of<kernels::factor::WavePlan>(stage).cuts;
      for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
        kernels::factor::BatchResult batch{.begin = cuts[i], .end = cuts[i + 1]};
        batch.unfinished.assign((cuts[i + 1] - cuts[i]) / (composite.size() + 1), {composite});
        results.push_back({.stage = stage.number, .value = wire::to_value(batch)});
      }
      ended.push_back(stage.number);
    }
    planned.compose(results, ended);
    finished += planned.step.closed.size();
    REQUIRE(planned.step.closed.size() <= jobs::factor::kMaxSearches);
    REQUIRE(wire::encode(planned.step.state).size() < 128 << 10);
  }
  CHECK(finished == kNumbers);
}

}  // namespace
}  // namespace skep::test
