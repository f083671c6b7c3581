#include "tests/storm/world.hpp"

#include <fmt/core.h>

#include "tests/storm/errands.hpp"
#include "wire/codec.hpp"
#include "wire/json.hpp"

namespace skep::storm {

using client::Role;

World::World(std::uint64_t seed, bool tracing, std::map<std::string, std::int64_t>& counts)
    : grid(storm_kinds(poisoned), seed), random_(seed), tracing_(tracing), counts_(counts) {
  loss_percent_ = one_in(3) ? 0 : below(12);
  task_time_ = one_in(4) ? 50ms : one_in(6) ? 25s : 4s;
  blobs_rot = one_in(5);
  lay_out();
  for (Machine& machine : machines) {
    machine.traits = {.broken = machine.name != "desk" && one_in(4), .newer_build = one_in(2)};
    machine.profile.abilities.builds[kSumKind] = {Processes::build_name(machine.traits),
                                                  machine.traits.newer_build ? 2 : 1};
  }
  grid.wrap_runner = [this](const std::string& name, std::unique_ptr<jobs::Runner> runner) {
    Machine& machine = *std::ranges::find(machines, name, &Machine::name);
    auto processes =
        std::make_unique<Processes>(grid.clock(name), std::move(runner), machine.traits);
    machine.processes = processes.get();
    return processes;
  };
  grid.set_weather([this](const auto& passage) { return weather(passage); });
  grid.refused = [this](const std::string& name, const wire::Error& error) {
    violated(fmt::format("{} was turned away: {}", name, error.what()));
  };
  for (const Machine& machine : machines)
    grid.pair({.name = machine.name, .guest = machine.name == "guest"});
  for (Machine& machine : machines) start(machine);
}

void World::lay_out() {
  const auto add = [this](const std::string& name, std::vector<Role> roles, bool server,
                          bool distant) -> node::Device::Profile& {
    if (distant) distant_.insert(sim::MemoryGrid::key_of(name));
    return machines
        .emplace_back(Machine{name, grid.profile(std::move(roles), 1 + below(3)), server, distant})
        .profile;
  };
  node::Device::Profile& root = add("root", {Role::composer, Role::space}, true, false);
  root.hosts_work = true;
  if (one_in(2)) root.roles.push_back(Role::executer);
  add("desk", {Role::executer, Role::composer}, false, false);
  if (one_in(2)) add("pi", {Role::executer}, false, false).performance.speed = 0.3;
  if (one_in(6)) add("guest", {Role::executer}, false, false);
  if (one_in(3)) {
    node::Device::Profile& shelf = add("shelf", {Role::space}, true, false);
    (one_in(2) ? shelf.hosts_results : shelf.hosts_work) = true;
  }
  if (one_in(3)) {
    add("nas", {}, true, true);
    if (one_in(3)) add("tower", {Role::executer}, true, true);
    add("laptop", {Role::executer}, false, true);
  }
}

std::vector<wire::Duration> World::weather(const wire::MemoryNetwork::Passage& passage) {
  digest = wire::mix_hash(digest + static_cast<std::uint64_t>(now().time_since_epoch().count()),
                          std::hash<std::string_view>()(passage.frame));
  // A server's own roles reach it within the process.
  if (passage.device == passage.server) return {0s};
  for (const auto& [serial, partition] : partitions) {
    const bool from = partition.side.contains(passage.to_server ? passage.device : passage.server);
    const bool to = partition.side.contains(passage.to_server ? passage.server : passage.device);
    if (from != to && (from || !partition.one_way)) return {};
  }
  const wire::Duration distance =
      distant_.contains(passage.device) == distant_.contains(passage.server) ? 200us : 25ms;
  if (!rough || loss_percent_ == 0) return {distance};
  const std::int64_t luck = below(100);
  std::vector<wire::Duration> copies(luck < loss_percent_ ? 0 : luck < 97 ? 1 : 2);
  if (copies.size() != 1) ++counts_[copies.empty() ? "message lost" : "message repeated"];
  for (wire::Duration& delay : copies) {
    const bool late = one_in(40);
    if (late) ++counts_["message delayed"];
    delay = distance + up_to(late ? 14s : 2ms);
  }
  return copies;
}

void World::start(Machine& machine) {
  const jobs::CallTime time =
      [this, speed = machine.profile.performance.speed](const jobs::Invocation& invocation) {
        const bool task = std::holds_alternative<jobs::ExecuteCall>(invocation.call);
        return wire::to_duration(wire::to_seconds(up_to(task ? task_time_ : 200ms)) / speed);
      };
  const bool first = machine.name == "root";
  if (first && now() > wire::Instant()) grid.start_server();
  machine.server && !first ? grid.start_branch(machine.name, machine.profile, time)
                           : grid.start_device(machine.name, machine.profile, time);
  machine.running = true;
}

void World::crash(Machine& machine) {
  grid.crash_device(machine.name);
  if (machine.name == "root") grid.crash_server();
  machine.running = false;
}

bool World::is_broken(const std::string& name) const {
  const auto machine = std::ranges::find(machines, name, &Machine::name);
  return machine != machines.end() && machine->traits.broken;
}

void World::after(wire::Duration delay, std::function<void()> action) {
  const std::int64_t serial = ++serial_;
  timers_.try_emplace(serial, grid.loop())
      .first->second.start(delay, [this, serial, action = std::move(action)] {
        timers_.erase(serial);
        action();
      });
}

void World::note(const std::string& event, std::string_view detail) {
  ++counts_[event];
  if (tracing_)
    fmt::print(stderr, "{:10.4f}  {}  {}\n", wire::to_seconds(now().time_since_epoch()), event,
               detail);
}

void World::violated(const std::string& what) {
  for (const Machine& machine : tracing_ ? machines : decltype(machines)()) {
    grid.store(machine.name).load([&](std::int64_t id, const space::Row& row) {
      if (row.kind != space::RowKind::session)
        fmt::print(stderr, "{} row {}: {:.1500}\n", machine.name, id,
                   wire::to_json(wire::decode(row.body)));
    });
  }
  throw Violation{fmt::format("at {:.4f} s, {}", wire::to_seconds(now().time_since_epoch()), what)};
}

}  // namespace skep::storm
