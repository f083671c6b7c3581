#include "node/daemon.hpp"

#include <fmt/core.h>

#include <csignal>
#include <list>

#include "client/client.hpp"
#include "client/dial.hpp"
#include "client/invitation.hpp"
#include "jobs/process_linux.hpp"
#include "node/addresses.hpp"
#include "node/backup.hpp"
#include "node/branch.hpp"
#include "node/members.hpp"
#include "node/revocations.hpp"
#include "node/root.hpp"
#include "wire/memory_link.hpp"
#include "wire/tunnel.hpp"
#include "wire/zmq_link.hpp"
#include "worker/calibration.hpp"

namespace skep::node {
namespace {

const std::string kOwnRoles = "own roles";
constexpr wire::Duration kIdleCheckInterval = std::chrono::seconds(1);
constexpr wire::Duration kAddressInterval = std::chrono::seconds(5);
constexpr wire::Duration kTrimInterval = std::chrono::seconds(5);

wire::File lock_device(const client::Home& home) {
  std::optional<wire::File> lock = home.try_lock(kDeviceLock);
  if (lock) return std::move(*lock);
  throw wire::BadInput(fmt::format(
      "`skep serve` or `skep work` is already running with the home {}; a second device on this "
      "machine needs its own SKEP_HOME",
      home.path()));
}

/// The folder for tasks' files, emptied of whatever the last run left.
std::string fresh_scratch(const client::Home& home) {
  std::string folder = home / "scratch";
  wire::remove_tree(folder);
  wire::make_folders(folder);
  return folder;
}

/// What every real device has.
class Daemon {
 public:
  struct Events {
    std::function<void(Device&)> ready;
    /// The device is about to be destroyed.
    std::function<void()> leaving;
  };

  Daemon(const client::Home& home, const Settings& settings, Standing standing)
      : home_(home),
        idle_exit_(settings.idle_exit),
        programs_(settings.kernels),
        lock_(lock_device(home)),
        scratch_(fresh_scratch(home)),
        probe_(roles::make_probe(home.path())),
        profile_(profile_of(settings, standing, probe_->read())),
        cache_(space::open_blob_folder(home / "cache", space::Syncing::off)),
        logbook_(worker::open_logbook(home)),
        runner_(jobs::make_process_runner(
            loop_, kernels_with(settings.kernels, profile_.abilities), scratch_.path(),
            {.cpu_share = settings.cpu_share, .yields = jobs::tasks_yield()})) {
    const auto calibrator = jobs::make_process_runner(loop_, built_in_kernels(), scratch_.path());
    const std::string machine =
        fmt::format("{} x {}", probe_->read().cores, profile_.abilities.arch);
    client::Performance& known = profile_.performance;
    known.speeds = worker::calibrate(home, machine, loop_, *calibrator);
    known.speed = worker::overall_speed(known.speeds) * settings.cpu_share;
    for (auto& [kind, speed] : known.speeds) speed *= settings.cpu_share;
  }

  wire::AsioLoop& loop() { return loop_; }
  [[nodiscard]] const std::string& scratch() const { return scratch_.path(); }
  /// Null unless it is running.
  client::Grid* grid() { return grid_; }
  [[nodiscard]] std::int64_t slots() const { return profile_.abilities.slots; }

  /// Half of the machine's, and no more than a 32-bit process can be sure of.
  [[nodiscard]] std::size_t memory_for_tuples() {
    return static_cast<std::size_t>(std::min<std::int64_t>(probe_->read().memory, PTRDIFF_MAX) / 2);
  }

  void run(client::Grid::Options grid, client::Blobs::Local local, const Events& events) {
    if (local.store) grid.own_server = local.server;
    std::optional<wire::Error> refusal;
    std::optional<Device> device;
    const auto refused = [&](const wire::Error& error) {
      refusal = error;
      loop_.stop();
    };
    const auto obeyed = [&](bool paused) {
      const std::string mark = home_ / kObeyedFile;
      paused ? static_cast<void>(wire::attempt([&] { return wire::File::create(mark); }))
             : wire::remove_tree(mark);
    };
    std::optional<Revocations> revocations;
    const auto ready = [&] {
      if (!home_.is_root() && !device->only_executes()) revocations.emplace(device->grid(), home_);
      events.ready(*device);
    };
    device.emplace(loop_,
                   Device::Parts{std::move(grid), *cache_, std::move(local), *runner_, *logbook_,
                                 probe_.get()},
                   profile_, Device::Events{ready, refused, obeyed});
    grid_ = &device->grid();
    std::list<RebuildWatch> rebuilds;
    for (const std::string& program : programs_)
      rebuilds.emplace_back(loop_, program,
                            [&](const auto& builds) { device->note_builds(builds); });
    const auto signals =
        loop_.on_signals({SIGTERM, SIGINT}, [&] { device->stop([&] { loop_.stop(); }); });
    const auto settle = wire::on_drop([&] {
      grid_ = nullptr;
      loop_.finish_offloaded();
      if (events.leaving) events.leaving();
    });
    trim();
    if (idle_exit_) exit_when_idle(*device, std::nullopt, loop_.now());
    loop_.run();
    idler_.stop();
    logbook_->write({});
    if (refusal) throw wire::Error(*refusal);
  }

 private:
  void exit_when_idle(Device& device, std::optional<std::int64_t> before, wire::Instant since) {
    const std::optional<std::int64_t> rest = device.rest();
    if (!rest || rest != before) since = loop_.now();
    if (rest && loop_.now() - since >= idle_exit_) {
      wire::log_info(
          fmt::format("no task for {}, so it stops", wire::format_duration(loop_.now() - since)));
      return device.stop([this] { loop_.stop(); });
    }
    idler_.start(kIdleCheckInterval,
                 [this, &device, rest, since] { exit_when_idle(device, rest, since); });
  }

  void trim() {
    jobs::give_back_memory();
    trimmer_.start(kTrimInterval, [this] { trim(); });
  }

  const client::Home& home_;
  std::optional<wire::Duration> idle_exit_;
  std::vector<std::string> programs_;
  wire::File lock_;
  wire::TempFolder scratch_;
  std::unique_ptr<roles::Probe> probe_;
  Device::Profile profile_;
  std::unique_ptr<space::BlobStore> cache_;
  std::unique_ptr<worker::Logbook> logbook_;
  wire::AsioLoop loop_;
  wire::Timer trimmer_{loop_};
  wire::Timer idler_{loop_};
  std::unique_ptr<jobs::Runner> runner_;
  client::Grid* grid_ = nullptr;
};

/// What the root and further servers have besides.
struct ServerParts {
  ServerParts(const client::Home& home, wire::AsioLoop& loop, wire::Address& address)
      : keys(home.keys()),
        within(loop),
        listener(wire::zmq_listener(loop, keys, address)),
        // The folder is made second, so if it is there, the database must be.
        store(space::open_sqlite_store(
            home / client::kDatabaseFile,
            home.has(client::kServerBlobsFolder) ? space::Expect::data : space::Expect::anything)),
        blobs(space::open_blob_folder(home / client::kServerBlobsFolder, space::Syncing::on)) {
    jobs::allow_many_connections();
  }

  void open_doors(space::Server& server, Daemon& daemon) {
    server.listen(within.listen(kOwnRoles));
    // It forwards for personal devices only, and only to the servers that it is itself linked to.
    const auto forwarding = [&server, &daemon](
                                const wire::PublicKey& key,
                                wire::ServerId target) -> std::optional<wire::Address> {
      const auto member =
          find_body<client::Member>(server.table(), client::kMembersSpace, key.hex());
      client::Grid* grid = daemon.grid();
      if (!member || member->revoked || member->guest || grid == nullptr ||
          grid->name_of(target).empty())
        return std::nullopt;
      if (!grid->at(target).connected() || grid->is_routed(target)) return std::nullopt;
      return wire::Address::parse(grid->at(target).addresses().front());
    };
    server.listen(wire::with_tunnels(daemon.loop(), std::move(listener), forwarding));
  }

  /// A server's own roles reach it within the process.
  client::Grid::DialerFor shortcut(client::Grid::DialerFor outside) {
    return [this, outside = std::move(outside)](const wire::PublicKey& server) -> wire::Dialer {
      if (server != keys.key) return outside(server);
      return [inside = within.dialer(keys.key)](const std::string& /*address*/,
                                                wire::Link::Events events) {
        return inside(kOwnRoles, std::move(events));
      };
    };
  }

  [[nodiscard]] client::Blobs::Local local() const { return {keys.key.server_id(), blobs}; }

  wire::KeyPair keys;
  wire::MemoryNetwork within;
  std::unique_ptr<wire::Listener> listener;
  std::unique_ptr<space::Store> store;
  std::shared_ptr<space::BlobStore> blobs;
};

/// A server that starts at boot may do so before the network is up, and a lease may change later.
class AddressWatch {
 public:
  AddressWatch(Daemon& daemon, wire::Address bound)
      : daemon_(daemon), bound_(std::move(bound)), timer_(daemon.loop()) {}

  [[nodiscard]] const std::vector<std::string>& addresses() const { return addresses_; }

  void on_change(const std::function<void(client::Grid&)>& changed) {
    timer_.start(kAddressInterval, [this, changed] {
      const std::vector<std::string> now = public_addresses(bound_);
      if (daemon_.grid() != nullptr && !now.empty() && std::exchange(addresses_, now) != now)
        changed(*daemon_.grid());
      on_change(changed);
    });
  }

 private:
  Daemon& daemon_;
  wire::Address bound_;
  std::vector<std::string> addresses_ = public_addresses(bound_);
  wire::Timer timer_;
};

void serve_as_root(const client::Home& home, const Settings& settings, const wire::Address& asked,
                   const WebOptions& web, const std::function<void(const Serving&)>& ready) {
  Daemon daemon(home, settings, Standing::root);
  wire::Address address = asked;
  ServerParts parts(home, daemon.loop(), address);
  FrontDoor door(home, web, Standing::root, asked, address);
  const wire::PublicKey& key = parts.keys.key;
  Root root(daemon.loop(), {key, parts.store.get(), parts.blobs.get(), daemon.memory_for_tuples()});
  AddressWatch watch(daemon, address);
  const auto enter = [&] {
    root.open(settings.name, client::default_device_name(), watch.addresses());
  };
  enter();
  watch.on_change([&](client::Grid& grid) {
    wire::attempt([&] { return enter(), wire::Ok{}; });  // A full disk is no reason to stop.
    door.announce(grid, [](const std::string& /*page*/) {});
  });
  home.save({.root_key = key.hex(), .addresses = {own_address(address)}});
  parts.open_doors(root.server(), daemon);

  Serving serving{address};
  if (root.alone()) {
    serving.first_invitation = [&] {
      const auto invitation = client::Invitation::make(key, watch.addresses());
      root.server().apply({.changes = {invitation.put(client::kInvitationLifetime, {})}});
      return invitation.code();
    };
  }
  client::Grid::Options grid = client::grid_options(daemon.loop(), home);
  grid.dialer_for = parts.shortcut(grid.dialer_for);
  daemon.run(std::move(grid), parts.local(),
             {[&](Device& device) {
                serving.name = device.grid().name();
                door.open(device.grid(), daemon.scratch(), [&](std::string page) {
                  serving.page = std::move(page);
                  ready(serving);
                });
              },
              [&] { door.leave(); }});
}

void serve_as_branch(const client::Home& home, const Settings& settings, const wire::Address& asked,
                     const WebOptions& web, const std::function<void(const Serving&)>& ready) {
  Daemon daemon(home, settings, Standing::further_server);
  wire::Address address = asked;
  ServerParts parts(home, daemon.loop(), address);
  FrontDoor door(home, web, Standing::further_server, asked, address);
  Branch branch(daemon.loop(), parts.keys.key, parts.store.get(), parts.blobs.get(),
                daemon.memory_for_tuples());
  parts.open_doors(branch.server(), daemon);

  client::Grid::Options grid = client::grid_options(daemon.loop(), home);
  grid.dialer_for = parts.shortcut(grid.dialer_for);
  AddressWatch watch(daemon, address);
  const auto enrol = [&](Device& device) {
    branch.enrol(device.grid(), watch.addresses(), [&] {
      watch.on_change([&](client::Grid& joined) {
        branch.enrol(joined, watch.addresses(), [] {});
        door.announce(joined, [](const std::string& /*page*/) {});
      });
      door.open(device.grid(), daemon.scratch(), [&](std::string page) {
        ready({address, device.grid().name(), std::move(page)});
      });
    });
  };
  daemon.run(std::move(grid), parts.local(), {enrol, [&] {
                                                door.leave();
                                                branch.leave();
                                              }});
}

}  // namespace

void serve(const client::Home& home, const Settings& settings, const wire::Address& address,
           const WebOptions& web, const std::function<void(const Serving&)>& ready) {
  refuse_half_restored(home);
  (home.pairing() && !home.is_root() ? serve_as_branch : serve_as_root)(home, settings, address,
                                                                        web, ready);
}

void work(const client::Home& home, const Settings& settings,
          const std::function<void(const std::string& name, std::int64_t slots)>& ready) {
  if (home.is_root()) {
    throw wire::BadInput(fmt::format(
        "{} is the root's home, and `skep serve` works too; a worker needs its own SKEP_HOME",
        home.path()));
  }
  Daemon daemon(home, settings, Standing::worker);
  daemon.run(client::grid_options(daemon.loop(), home), {},
             {[&](Device& device) { ready(device.grid().name(), daemon.slots()); }});
}

}  // namespace skep::node
