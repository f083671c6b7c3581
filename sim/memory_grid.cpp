#include "sim/memory_grid.hpp"

namespace skep::sim {
namespace {

const std::string kRootName = "root";
/// A client call that takes longer than this, in simulated time, is taken to hang.
constexpr wire::Duration kPatience = std::chrono::hours(2);

}  // namespace

struct MemoryGrid::Poster {
  Poster(wire::ManualLoop& loop, client::Grid::Options links)
      : driver(loop, kPatience), grid(loop, std::move(links)) {}
  /// What the last calls posted refers to this object, so it must run first.
  ~Poster() {
    bool drained = false;
    driver.post([&] { drained = true; });
    driver.wait([&] { return drained; }, client::Interruptible::no);
  }

  client::ManualDriver driver;
  client::Grid grid;
  std::unique_ptr<space::BlobStore> cache = space::make_blob_table();
  client::Blobs blobs{grid, *cache, {}, {}};
  client::Connection connection{driver, grid, blobs};
};

MemoryGrid::MemoryGrid(jobs::Kinds kinds, std::uint64_t seed)
    : kinds_(std::move(kinds)), loop_(seed) {
  network_.set_weather([this](const wire::MemoryNetwork::Passage& passage) {
    if (cut_off_.contains(passage.device) || cut_off_.contains(passage.server))
      return std::vector<wire::Duration>();
    std::vector<wire::Duration> delays =
        weather_ ? weather_(passage) : std::vector{wire::Duration::zero()};
    if (const auto to = machines_.find(passage.to_server ? passage.server : passage.device);
        to != machines_.end()) {
      for (wire::Duration& delay : delays) delay += to->second.loop.frozen_for();
    }
    return delays;
  });
  start_server();
}

MemoryGrid::~MemoryGrid() {
  for (auto& [key, each] : machines_) take_down(each);
  network_.set_weather({});
}

MemoryGrid::Machine& MemoryGrid::machine(const std::string& name) {
  return machines_.try_emplace(key_of(name), loop_).first->second;
}

void MemoryGrid::take_down(Machine& machine) {
  if (machine.branch) machine.branch->leave();
  machine.device.reset();
  machine.branch.reset();
}

wire::PublicKey MemoryGrid::key_of(const std::string& name) { return {wire::sha256(name)}; }

void MemoryGrid::crash_server() {
  const bool was_broken = std::exchange(store().broken, true);
  machine(kRootName).root.reset();
  store().broken = was_broken;
}

void MemoryGrid::start_server() {
  Machine& host = machine(kRootName);
  host.root = std::make_unique<node::Root>(
      host.loop, node::Root::Parts{key_of(kRootName), &host.store, host.blobs.get()});
  host.root->open(kRootName, kRootName, {kRootName});
  host.root->server().listen(network_.listen(kRootName, key_of(kRootName)));
}

node::Device::Profile MemoryGrid::profile(std::vector<client::Role> roles,
                                          std::int64_t slots) const {
  node::Device::Profile profile{
      .roles = std::move(roles),
      .abilities = {.slots = slots, .memory = 1 << 30, .arch = "simulated"},
      .cache = {.keep = 1 << 30}};
  for (const auto& [name, kind] : kinds_) profile.abilities.kinds[name] = 1;
  return profile;
}

void MemoryGrid::pair(const client::Member& member) {
  if (!paired_.insert(member.name).second) return;
  machine(kRootName).root->server().apply(
      {.changes = {client::put_keyed(client::kMembersSpace, key_of(member.name).hex(), member)}});
}

client::Grid::Options MemoryGrid::links_for(const std::string& name) {
  pair({name});
  return {.dialer_for =
              [this, key = key_of(name)](const auto& /*server*/) { return network_.dialer(key); },
          .root_key = key_of(kRootName),
          .root_addresses = {kRootName}};
}

void MemoryGrid::start_device(const std::string& name, node::Device::Profile profile,
                              jobs::CallTime time, roles::Probe* probe) {
  Machine& host = machine(name);
  host.runner = jobs::make_inline_runner(host.loop, kinds_, std::move(time));
  if (wrap_runner) host.runner = wrap_runner(name, std::move(host.runner));
  const client::Blobs::Local local{key_of(name).server_id(),
                                   name == kRootName || host.branch ? host.blobs : nullptr};
  const auto ready = [&host, name] {
    if (host.branch) host.branch->enrol(host.device->grid(), {name}, [] {});
  };
  const auto turned_away = [this, name](const wire::Error& error) {
    if (refused) refused(name, error);
  };
  host.device = std::make_unique<node::Device>(
      host.loop,
      node::Device::Parts{links_for(name), *host.cache, local, *host.runner, host.logbook, probe},
      std::move(profile), node::Device::Events{ready, turned_away});
}

void MemoryGrid::start_branch(const std::string& name, node::Device::Profile profile,
                              jobs::CallTime time) {
  Machine& host = machine(name);
  host.branch =
      std::make_unique<node::Branch>(host.loop, key_of(name), &host.store, host.blobs.get());
  host.branch->server().listen(network_.listen(name, key_of(name)));
  start_device(name, std::move(profile), std::move(time));
}

void MemoryGrid::crash_device(const std::string& name) {
  const bool newly_cut = cut_off_.insert(key_of(name)).second;
  const bool was_broken = std::exchange(store(name).broken, true);
  take_down(machine(name));
  store(name).broken = was_broken;
  if (newly_cut) cut(name, false);
}

void MemoryGrid::stop_device(const std::string& name, std::function<void()> gone) {
  Machine& host = machine(name);
  host.device->stop([&host, gone = std::move(gone)] {
    host.loop.post([&host, gone] {
      take_down(host);
      gone();
    });
  });
}

void MemoryGrid::stop_device(const std::string& name) {
  bool gone = false;
  stop_device(name, [&] { gone = true; });
  loop_.run_until([&] { return gone; }, kPatience);
}

client::Client MemoryGrid::client(const std::string& name) {
  const auto poster = std::make_shared<Poster>(loop_, links_for(name));
  return client::Client({poster, &poster->connection});
}

void MemoryGrid::cut(const std::string& name, bool off) {
  off ? static_cast<void>(cut_off_.insert(key_of(name)))
      : static_cast<void>(cut_off_.erase(key_of(name)));
}

}  // namespace skep::sim
