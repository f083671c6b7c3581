#pragma once

#include "client/client.hpp"
#include "client/drivers.hpp"
#include "node/branch.hpp"
#include "node/device.hpp"
#include "node/root.hpp"
#include "sim/machine_loop.hpp"
#include "wire/memory_link.hpp"

namespace skep::sim {

/// A whole grid in one thread: the classes that ship, on in-memory links, stores and a simulated
/// clock. Time passes only while a client call blocks, or in `loop().run_for`. The same seed and
/// calls replay the same run.
class MemoryGrid {
 public:
  /// Starts the root, named "root". It has no roles unless `start_device` is given that name.
  explicit MemoryGrid(jobs::Kinds kinds, std::uint64_t seed = 1);
  ~MemoryGrid();

  wire::ManualLoop& loop() { return loop_; }
  wire::MemoryNetwork& network() { return network_; }
  /// A machine's disk, which outlives its crashes. Without `room`, its blobs have none either.
  space::MemoryStore& store(const std::string& name = "root") { return machine(name).store; }
  space::BlobStore& blobs(const std::string& name = "root") { return *machine(name).blobs; }
  space::BlobStore& cache(const std::string& name) { return *machine(name).cache; }
  /// Messages to a frozen machine wait for it.
  MachineLoop& clock(const std::string& name) { return machine(name).loop; }

  /// What was not committed is lost, as in a power cut.
  void crash_server();
  void start_server();

  /// A device with these roles that has every kind.
  [[nodiscard]] node::Device::Profile profile(std::vector<client::Role> roles,
                                              std::int64_t slots = 1) const;
  /// Pairs the device if it is new. Its cache and logbook outlive it.
  void start_device(const std::string& name, node::Device::Profile profile,
                    jobs::CallTime time = {}, roles::Probe* probe = nullptr);
  /// A further server, with the roles in its profile. It enrols once it has reached the root.
  void start_branch(const std::string& name, node::Device::Profile profile,
                    jobs::CallTime time = {});
  /// Makes a device a member before it starts, on other terms than the usual.
  void pair(const client::Member& member);
  /// Pairs the device if it is new, and gives it a way to the root.
  client::Grid::Options links_for(const std::string& name);
  /// Without a word to anyone.
  void crash_device(const std::string& name);
  /// As SIGTERM does. Returns once it is gone.
  void stop_device(const std::string& name);
  /// The same without waiting.  It must not be crashed meanwhile.
  void stop_device(const std::string& name, std::function<void()> gone);
  /// Told of a device that the grid has turned away.
  std::function<void(const std::string& name, const wire::Error&)> refused;
  /// If it is set, each device that starts runs its kinds through what this makes of its runner.
  std::function<std::unique_ptr<jobs::Runner>(const std::string& name,
                                              std::unique_ptr<jobs::Runner>)>
      wrap_runner;
  /// A paired device that only posts. It must not outlive the grid.
  client::Client client(const std::string& name = "client");

  /// While a device is cut off, everything to and from it is lost.
  void cut(const std::string& name, bool off);
  /// For the messages of all devices that are not cut off.
  void set_weather(wire::MemoryNetwork::Weather weather) { weather_ = std::move(weather); }
  static wire::PublicKey key_of(const std::string& name);

 private:
  struct Machine {
    explicit Machine(wire::ManualLoop& world) : loop(world) {}

    MachineLoop loop;
    space::MemoryStore store;
    std::unique_ptr<space::BlobStore> cache =
        space::make_blob_table({}, [this] { return store.room; });
    worker::MemoryLogbook logbook;
    std::unique_ptr<jobs::Runner> runner;
    std::shared_ptr<space::BlobStore> blobs =
        space::make_blob_table({}, [this] { return store.room; });
    std::unique_ptr<node::Root> root;
    std::unique_ptr<node::Branch> branch;
    std::unique_ptr<node::Device> device;
  };
  struct Poster;

  Machine& machine(const std::string& name);
  /// Ends its device and its further server.
  static void take_down(Machine& machine);

  jobs::Kinds kinds_;
  wire::ManualLoop loop_;
  wire::MemoryNetwork network_{loop_};
  wire::MemoryNetwork::Weather weather_;
  std::set<wire::PublicKey> cut_off_;
  std::set<std::string> paired_;
  std::map<wire::PublicKey, Machine> machines_;
};

}  // namespace skep::sim
