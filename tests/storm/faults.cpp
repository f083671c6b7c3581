#include "tests/storm/faults.hpp"

namespace skep::storm {

Faults::Faults(World& world, wire::Duration duration, std::function<void()> kill_owner)
    : world_(world),
      kill_owner_(std::move(kill_owner)),
      until_(world.now() + duration),
      interval_(world.one_in(3) ? 2s : 7s) {
  world_.rough = true;
  world_.after(world_.up_to(interval_), [this] { strike(); });
}

void Faults::lasting(wire::Duration time, std::function<void()> end) {
  ++open_;
  world_.after(time, [this, end = std::move(end)] {
    --open_;
    end();
  });
}

void Faults::strike() {
  striking_ = world_.rough = world_.now() < until_;
  if (!striking_) return;
  world_.after(world_.up_to(interval_), [this] { strike(); });
  if (world_.one_in(6)) return partition();
  if (world_.one_in(12)) {
    world_.note("client killed");
    return kill_owner_();
  }
  const std::int64_t victim = world_.one_in(5) ? 0 : world_.below(std::ssize(world_.machines));
  World::Machine& machine = world_.machines[static_cast<std::size_t>(victim)];
  if (!busy_.contains(machine.name)) strike(machine);
}

void Faults::strike(World::Machine& machine) {
  const std::string& name = machine.name;
  sim::MachineLoop& clock = world_.grid.clock(name);
  space::MemoryStore& disk = world_.grid.store(name);
  switch (world_.below(12)) {
    case 0:
      world_.note("crash", name);
      world_.crash(machine);
      return restart_later(machine);
    case 1:
      return cut_power(machine);
    case 2:
      world_.note("stop", name);
      return stop(machine);
    case 3:
    case 4: {
      const bool lid = world_.one_in(2);
      const wire::Duration time = outage();
      world_.note(lid ? "suspend" : "freeze", name + " for " + wire::format_duration(time));
      clock.freeze(lid ? sim::MachineLoop::Freeze::suspended : sim::MachineLoop::Freeze::stopped,
                   time);
      return lasting(time, [] {});
    }
    case 5:
      world_.note("clock jump", name);
      return clock.leap(world_.up_to(world_.one_in(2) ? 20s : std::chrono::days(30)));
    case 6:
      world_.note("disk full", name);
      world_.ever_full.insert(name);
      disk.room = false;
      return lasting(outage(), [&disk] { disk.room = true; });
    case 7:
      world_.note("disk slow", name);
      clock.slow_work_time = world_.up_to(15s);
      return lasting(outage(), [&clock] { clock.slow_work_time = {}; });
    case 8:
      return signal_tree(machine);
    case 9:
    case 10:
      if (world_.blobs_rot) rot(world_.grid.blobs(name), "blob rots", name);
      return rot(world_.grid.cache(name), "cached copy rots", name);
    default:
      if (!machine.server) return cut_power(machine);
      world_.note("disk failing", name);
      disk.broken = true;
      return lasting(outage(), [this, &disk, &name] {
        if (!busy_.contains(name)) disk.broken = false;
      });
  }
}

void Faults::stop(World::Machine& machine) {
  busy_.insert(machine.name);
  ++open_;
  world_.grid.stop_device(machine.name, [this, &machine] {
    --open_;
    world_.crash(machine);
    restart_later(machine);
  });
}

/// As at a shutdown. The commands get the signal as their device does, and end before it has
/// stopped.
void Faults::signal_tree(World::Machine& machine) {
  world_.note("signal to a whole tree", machine.name);
  machine.processes->signal_all();
  stop(machine);
}

void Faults::rot(space::BlobStore& store, const std::string& event, const std::string& name) {
  for (const space::BlobStore::Listed& blob : store.list()) {
    if (store.room() == 0 || !world_.one_in(2) || !store.read_sound(blob.hash, 0, blob.size))
      continue;
    world_.note(event, name);
    const wire::Content sound = store.find(blob.hash).value();
    std::string bytes = sound.read();
    bytes[static_cast<std::size_t>(world_.below(blob.size))] ^= 1;
    store.write("rot", 0, bytes);
    store.publish("rot", blob.hash);
    store.keep_sums(blob.hash, space::digest_of(sound).sums);
  }
}

/// What the machine writes in its last moments never reaches the disk.
void Faults::cut_power(World::Machine& machine) {
  world_.note("power cut", machine.name);
  busy_.insert(machine.name);
  world_.grid.store(machine.name).broken = true;
  lasting(world_.up_to(500ms), [this, &machine] {
    world_.crash(machine);
    restart_later(machine);
  });
}

void Faults::restart_later(World::Machine& machine) {
  busy_.insert(machine.name);
  lasting(outage() + world_.grid.clock(machine.name).frozen_for(), [this, &machine] {
    world_.note("restart", machine.name);
    busy_.erase(machine.name);
    world_.grid.store(machine.name).broken = false;
    world_.start(machine);
  });
}

void Faults::partition() {
  World::Partition partition{.one_way = world_.one_in(4)};
  const bool by_site = world_.one_in(3);
  std::string names;
  for (const World::Machine& machine : world_.machines) {
    if (by_site ? !machine.distant : !world_.one_in(3)) continue;
    partition.side.insert(sim::MemoryGrid::key_of(machine.name));
    names += machine.name + " ";
  }
  if (partition.side.empty()) return;
  const wire::Duration time = outage();
  world_.note("partition", names + "for " + wire::format_duration(time));
  const std::int64_t serial = world_.now().time_since_epoch().count();
  world_.partitions[serial] = std::move(partition);
  lasting(time, [this, serial] { world_.partitions.erase(serial); });
}

}  // namespace skep::storm
