#include "tests/sim/toy_grid.hpp"

#include <doctest/doctest.h>

#include "jobs/kind.hpp"

namespace skep::test {
namespace {

struct ToyTask {
  std::int64_t stage = 0;
  std::int64_t index = 0;
  std::int64_t of = 0;
  SKEP_FIELDS(stage, index, of)
};

struct ToyState {
  /// The first stage's outputs, in the order of composing.
  std::vector<wire::Piece> outputs;
  std::int64_t composed = 0;
  std::int64_t sum = 0;
  SKEP_FIELDS(outputs, composed, sum)
};

std::string toy_input(const Toy& toy) {
  std::string data;
  for (std::int64_t task = 0; task < toy.tasks; ++task) {
    data.append(static_cast<std::size_t>(toy.bytes), static_cast<char>(task % 100));
  }
  return data;
}

std::string raised(std::string_view share) {
  return std::string(share.size(), static_cast<char>(share.front() + 1));
}

class ToyKind final : public jobs::JobKind {
 public:
  explicit ToyKind(ToyGrid& owner) : owner_(owner) {}

  void split(const jobs::Order& order, const jobs::Capacity& /*capacity*/,
             jobs::Step& step) override {
    const auto toy = wire::from_value<Toy>(order.args);
    step.state = wire::to_value(ToyState());
    step.work_later = static_cast<double>(toy.tasks) * std::max(toy.work, 1e-6);
    step.open({.tasks = toy.tasks,
               .window = toy.window,
               .checking = jobs::Checking::all,
               .tolerant = toy.tolerant,
               .cost = {toy.work}});
  }

  jobs::Task task(const jobs::Order& order, const jobs::Stage& stage, std::int64_t index,
                  jobs::Context& /*context*/) override {
    const std::int64_t bytes = wire::from_value<Toy>(order.args).bytes;
    const wire::Piece input =
        stage.number == 1 ? order.inputs.at(0).slice(index * bytes, bytes)
                          : wire::from_value<wire::Piece>(
                                stage.plan.as<wire::List>().at(static_cast<std::size_t>(index)));
    return {wire::to_value(ToyTask{stage.number, index, stage.tasks.value()}), {input}};
  }

  wire::Value execute(const wire::Value& args, jobs::Context& context) override {
    const auto task = wire::from_value<ToyTask>(args);
    const auto start = std::find_if(owner_.starts.rbegin(), owner_.starts.rend(), [&](auto& one) {
      return one.stage == task.stage && one.index == task.index;
    });
    const Fault fault = owner_.fault(*start);
    if (fault == Fault::crash) throw std::runtime_error("the toy broke");
    if (fault == Fault::unable) throw jobs::Unable("it has no toy");
    if (fault == Fault::fail) context.fail("the toy said no");
    const std::string_view input = context.input(0);
    if (task.stage == 2) return std::ssize(input) * input.back();
    context.add_output(fault == Fault::wrong ? std::string(input) : raised(input));
    return {};
  }

  std::optional<std::string> check(const wire::Value& /*args*/, const wire::Value& /*value*/,
                                   std::size_t /*outputs*/, jobs::Context& context) override {
    if (context.input(1) == raised(context.input(0))) return std::nullopt;
    return "the bytes were not raised";
  }

  void compose(const jobs::Order& order, std::span<const jobs::Result> results,
               std::span<const std::int64_t> /*ended*/, jobs::Step& step) override {
    const auto toy = wire::from_value<Toy>(order.args);
    auto state = wire::from_value<ToyState>(step.state);
    for (const jobs::Result& result : results) {
      if (!result.failure.empty()) {
        if (toy.gives_up) step.closed = {1};
        continue;
      }
      if (result.stage == 1) state.outputs.push_back(result.outputs.at(0));
      if (result.stage == 2) state.sum += result.value.as<std::int64_t>();
      if (++state.composed == toy.tasks) {
        step.work_later = 0;
        step.open({.plan = wire::to_value(std::exchange(state.outputs, {})),
                   .tasks = toy.tasks,
                   .window = toy.window,
                   .cost = {toy.work}});
      }
    }
    if (state.composed >= 2 * toy.tasks) step.parts.push_back({wire::to_value(state)});
    step.state = wire::to_value(state);
  }

 private:
  ToyGrid& owner_;
};

jobs::Kinds toy_kinds(ToyGrid& owner) {
  jobs::Kinds kinds;
  kinds["toy"] = std::make_unique<ToyKind>(owner);
  return kinds;
}

}  // namespace

ToyGrid::ToyGrid(std::uint64_t seed) : grid(toy_kinds(*this), seed), client(grid.client()) {
  start_composer("composer");
}

void ToyGrid::start_composer(const std::string& name) {
  grid.start_device(name, grid.profile({client::Role::composer}), timing_on(name));
}

jobs::CallTime ToyGrid::timing_on(const std::string& name, double speed) {
  return [this, name, speed](const jobs::Invocation& invocation) {
    const auto* call = std::get_if<jobs::ExecuteCall>(&invocation.call);
    if (call == nullptr)
      return std::holds_alternative<jobs::ComposeCall>(invocation.call) ? compose_time
                                                                        : wire::Duration::zero();
    const auto task = wire::from_value<ToyTask>(call->args);
    starts.push_back({name, task.stage, task.index, now(), task.of});
    return wire::to_duration(wire::to_seconds(time(starts.back())) / speed);
  };
}

void ToyGrid::start_worker(const std::string& name, std::int64_t slots, double speed) {
  node::Device::Profile profile = grid.profile({client::Role::executer}, slots);
  profile.performance.speed = speed;
  start_worker(name, profile);
}

void ToyGrid::start_worker(const std::string& name, const node::Device::Profile& profile) {
  grid.start_device(name, profile, timing_on(name, profile.performance.speed));
}

void ToyGrid::start_worker(const std::string& name, roles::Probe& probe,
                           const roles::Rules& rules) {
  node::Device::Profile profile = grid.profile({}, rules.slots);
  profile.rules = rules;
  profile.rules->pinned = {{"composer", false}, {"space", false}};
  grid.start_device(name, profile, timing_on(name), &probe);
}

client::Job ToyGrid::post(const Toy& toy, const client::Terms& terms, const std::string& id) {
  client::Posting posting = client.prepare(id, terms);
  const auto inputs = posting.store({wire::Content::of(toy_input(toy))});
  return posting.post({"toy", wire::to_value(toy), inputs}, "a toy");
}

client::JobStatus ToyGrid::expect_answer(const client::Job& job, const Toy& toy) {
  std::vector<client::Part> parts;
  client::JobStatus status;
  const wire::Instant limit = now() + 30min;
  status = job.follow({.status =
                           [&](const client::JobStatus& /*so far*/) {
                             if (now() > limit) throw std::runtime_error("the job hangs");
                           },
                       .part = [&](const client::Part& part) { parts.push_back(part); }});
  CHECK(status.reason == "");
  REQUIRE(status.state == client::JobState::done);
  REQUIRE(parts.size() == 1);

  std::int64_t sum = 0;
  for (std::int64_t task = 0; task < toy.tasks; ++task) sum += toy.bytes * (task % 100 + 1);
  const auto answer = wire::from_value<ToyState>(parts.front().value);
  CHECK(answer.sum == sum);
  CHECK(answer.composed == 2 * toy.tasks);
  CHECK(status.tasks.total == 2 * toy.tasks);
  CHECK(status.tasks.done == 2 * toy.tasks);
  std::int64_t shares = 0;
  for (const auto& share : status.devices) shares += share.tasks;
  CHECK(shares >= 2 * toy.tasks);
  if (status.round == 0) CHECK(shares == 2 * toy.tasks);
  return status;
}

void ToyGrid::await(const std::function<bool()>& done, wire::Duration limit) {
  REQUIRE(grid.loop().run_until(done, limit));
}

std::vector<Start> ToyGrid::first_task() const {
  std::vector<Start> found;
  for (const Start& start : starts) {
    if (start.first_task()) found.push_back(start);
  }
  return found;
}

}  // namespace skep::test
