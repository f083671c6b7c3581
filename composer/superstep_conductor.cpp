#include <fmt/core.h>

#include "composer/conductor.hpp"
#include "composer/seating.hpp"

namespace skep::composer {
namespace {

using jobs::custom::Phase;

/// Others may take a process once its device is this late: so many supersteps, and so long.
constexpr double kPatientSupersteps = 2;
constexpr double kLeastPatience = 1;
/// A state's letter comes before those of messages, whose rank is their sender.
constexpr std::int64_t kStateRank = -jobs::custom::kMostProcesses;

/// One process's part in one superstep.
struct Turn {
  std::int64_t process = 0;
  std::string device;
  bool has_state = false;
  std::int64_t parcels = 0;
  SKEP_FIELDS(process, device, has_state, parcels)
};

/// A stage's plan.
struct Superstep {
  Phase phase = Phase::superstep;
  std::int64_t number = 0;
  std::int64_t processes = 0;
  std::vector<Turn> turns;
  wire::Duration reserved{};
  SKEP_FIELDS(phase, number, processes, turns, reserved)
};

struct Program {
  struct Process {
    bool has_state = false;
    bool finished = false;
    /// For its next superstep.
    std::int64_t parcels = 0;
    SKEP_FIELDS(has_state, finished, parcels)
  };

  std::int64_t superstep = 0;
  std::vector<Process> processes;
  /// Those that run in this superstep, by task. With none, the answer is being composed.
  std::vector<std::int64_t> active;
  std::vector<Seating::Run> runs;
  Seating seating;
  SKEP_FIELDS(superstep, processes, active, runs, seating)

  Process& at(std::int64_t process) {
    if (process < 0 || process >= std::ssize(processes))
      throw wire::BadInput(fmt::format("there is no process {}", process));
    return processes[static_cast<std::size_t>(process)];
  }
};

std::string state_box(std::int64_t process) { return fmt::format("state.{}", process); }

std::string inbox(std::int64_t superstep, std::int64_t process) {
  return fmt::format("inbox.{}.{}", superstep, process);
}

class SuperstepConductor final : public Conductor {
 public:
  void begin(const Job& job, const jobs::custom::Plan& plan, client::Step& step) const override {
    if (plan.count < 1 || plan.count > jobs::custom::kMostProcesses) {
      throw wire::BadInput(fmt::format("it asks for {} processes, and may have 1 to {}", plan.count,
                                       jobs::custom::kMostProcesses));
    }
    Program program{
        .processes = std::vector<Program::Process>(static_cast<std::size_t>(plan.count)),
        .seating = Seating::first(job.uid, plan.count, job.capacity.crew)};
    step.cluster = program.seating.cluster;
    open_superstep(job, program, step);
    step.state = wire::to_value(program);
  }

  [[nodiscard]] std::vector<client::Task> tasks(
      const client::Order& order, const client::Stage& stage,
      std::span<const std::int64_t> indexes) const override {
    const auto plan = wire::from_value<Superstep>(stage.plan);
    jobs::custom::Call call{
        .phase = plan.phase, .args = order.args, .count = plan.processes, .superstep = plan.number};
    const auto collect = [&](const Turn& turn, client::Task& task) {
      if (turn.has_state) task.boxes.push_back(state_box(turn.process));
      if (turn.parcels > 0) task.boxes.push_back(inbox(plan.number, turn.process));
      task.letters += std::int64_t{turn.has_state} + turn.parcels;
    };
    std::vector<client::Task> made(indexes.size());
    if (plan.phase == Phase::compose) {
      made.front().args = wire::to_value(call);
      for (const Turn& turn : plan.turns) collect(turn, made.front());
      return made;
    }
    call.files = order.inputs.size();
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      const Turn& turn = plan.turns.at(static_cast<std::size_t>(indexes[i]));
      call.index = turn.process;
      call.has_state = turn.has_state;
      made[i] = {.args = wire::to_value(call),
                 .inputs = order.inputs,
                 .device = turn.device,
                 .reserved = plan.reserved};
      collect(turn, made[i]);
    }
    return made;
  }

  [[nodiscard]] std::string name_of(const client::Stage& stage, std::int64_t index) const override {
    const auto plan = wire::from_value<Superstep>(stage.plan);
    if (plan.phase == Phase::compose) return "composing the answer";
    return fmt::format("process {} in superstep {}",
                       plan.turns.at(static_cast<std::size_t>(index)).process, plan.number);
  }

  void compose(const Job& job, std::span<const client::Result> results, bool stage_ended,
               client::Step& step) const override {
    auto program = wire::from_value<Program>(step.state);
    if (program.active.empty()) return step.parts.push_back(answer_in(results.front()));
    for (const client::Result& result : results) arrive(program, result, step);
    if (stage_ended) {
      program.seating.review(job.uid, std::exchange(program.runs, {}), job.capacity.crew);
      ++program.superstep;
      open_superstep(job, program, step);
    }
    step.state = wire::to_value(program);
  }

 private:
  /// One process has reached the barrier. Its state and messages are saved with that fact.
  static void arrive(Program& program, const client::Result& result, client::Step& step) {
    const std::int64_t id = program.active.at(static_cast<std::size_t>(result.task));
    const auto barrier = wire::from_value<jobs::custom::Barrier>(result.value);
    program.runs.push_back({id, result.device, result.seconds});
    program.at(id).finished = barrier.finished;
    step.emptied.push_back(inbox(program.superstep, id));
    std::int64_t offset = 0;
    for (std::size_t i = 0; i < barrier.receivers.size(); offset += barrier.sizes[i++]) {
      ++program.at(barrier.receivers[i]).parcels;
      step.letters.push_back({inbox(program.superstep + 1, barrier.receivers[i]), id,
                              result.outputs.at(0).slice(offset, barrier.sizes.at(i))});
    }
    if (result.outputs.size() < 2) return;
    program.at(id).has_state = true;
    program.seating.seats.at(static_cast<std::size_t>(id)).state_bytes = result.outputs[1].size;
    step.emptied.push_back(state_box(id));
    step.letters.push_back({state_box(id), kStateRank + id, result.outputs[1]});
  }

  static void open_superstep(const Job& job, Program& program, client::Step& step) {
    Superstep plan{
        .number = program.superstep,
        .processes = std::ssize(program.processes),
        .reserved = wire::to_duration(
            kLeastPatience + kPatientSupersteps * program.seating.makespan(job.capacity.crew))};
    const bool over = std::ranges::all_of(program.processes, [](const Program::Process& one) {
      return one.finished && one.parcels == 0;
    });
    if (over) plan.phase = Phase::compose;
    program.active.clear();
    for (std::int64_t id = 0; id < plan.processes; ++id) {
      Program::Process& process = program.at(id);
      if (!over && process.finished && process.parcels == 0) continue;
      if (!over) program.active.push_back(id);
      plan.turns.push_back({id, program.seating.seats.at(static_cast<std::size_t>(id)).device,
                            process.has_state, std::exchange(process.parcels, 0)});
    }
    step.summary = fmt::format(
        "{} process{}, {}, {}{}", plan.processes, plan.processes == 1 ? "" : "es",
        wire::plural(program.superstep, "superstep"), wire::plural(program.seating.moves, "move"),
        program.seating.cluster.empty() ? ""
                                        : ", kept in the cluster of " + program.seating.cluster);
    step.open({.plan = wire::to_value(plan), .tasks = over ? 1 : std::ssize(plan.turns)});
  }
};

}  // namespace

const Conductor& superstep_conductor() {
  static const SuperstepConductor kConductor;
  return kConductor;
}

}  // namespace skep::composer
