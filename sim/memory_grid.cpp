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
    return weather_ ? weather_(passage) : std::vector{wire::Duration::zero()};
  });
  start_server();
}

MemoryGrid::~MemoryGrid() = default;

wire::PublicKey MemoryGrid::key_of(const std::string& name) { return {wire::sha256(name)}; }

void MemoryGrid::crash_server() {
  const bool was_broken = std::exchange(store_.broken, true);
  root_.reset();
  store_.broken = was_broken;
}

void MemoryGrid::start_server() {
  root_ = std::make_unique<node::Root>(loop_,
                                       node::Root::Parts{key_of(kRootName), &store_, blobs_.get()});
  root_->open(kRootName, kRootName, {kRootName});
  root_->server().listen(network_.listen(kRootName, key_of(kRootName)));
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
  root_->server().apply(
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
  Machine& machine = machines_[name];
  machine.runner = jobs::make_inline_runner(loop_, kinds_, std::move(time));
  const client::Blobs::Local local{key_of(name).server_id(),
                                   name == kRootName ? blobs_ : machine.blobs};
  machine.device =
      std::make_unique<node::Device>(loop_,
                                     node::Device::Parts{links_for(name), *machine.cache, local,
                                                         *machine.runner, machine.logbook, probe},
                                     std::move(profile));
}

void MemoryGrid::start_branch(const std::string& name, node::Device::Profile profile) {
  Machine& machine = machines_[name];
  machine.blobs = space::make_blob_table();
  machine.branch =
      std::make_unique<node::Branch>(loop_, key_of(name), nullptr, machine.blobs.get());
  machine.branch->server().listen(network_.listen(name, key_of(name)));
  start_device(name, std::move(profile));
  loop_.run_until([&] { return !machine.device->grid().name().empty(); }, kPatience);
  machine.branch->enrol(machine.device->grid(), {name}, [] {});
}

void MemoryGrid::crash_device(const std::string& name) {
  const bool newly_cut = cut_off_.insert(key_of(name)).second;
  Machine& machine = machines_.at(name);
  if (machine.branch) machine.branch->leave();
  machine.device.reset();
  machine.branch.reset();
  if (newly_cut) cut(name, false);
}

void MemoryGrid::stop_device(const std::string& name) {
  std::unique_ptr<node::Device>& device = machines_.at(name).device;
  bool stopped = false;
  device->stop([&] { stopped = true; });
  loop_.run_until([&] { return stopped; }, kPatience);
  device.reset();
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
