#include "node/daemon.hpp"

#include <fmt/core.h>

#include <csignal>

#include "client/client.hpp"
#include "client/dial.hpp"
#include "client/invitation.hpp"
#include "node/addresses.hpp"
#include "node/root.hpp"
#include "wire/memory_link.hpp"
#include "wire/zmq_link.hpp"

namespace skep::node {
namespace {

const std::string kOwnRoles = "own roles";

wire::File lock_device(const client::Home& home) {
  std::optional<wire::File> lock = home.try_lock("device");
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
  explicit Daemon(const client::Home& home)
      : lock_(lock_device(home)),
        scratch_(fresh_scratch(home)),
        cache_(space::open_blob_folder(home / "cache", space::Syncing::off)),
        logbook_(worker::open_logbook(home)),
        runner_(jobs::make_process_runner(loop_, built_in_kernels(), scratch_.path())) {}

  wire::AsioLoop& loop() { return loop_; }

  void run(client::Grid::Options grid, client::Blobs::Local local, const Device::Profile& profile,
           const std::function<void(const std::string& name)>& ready) {
    std::optional<wire::Error> refusal;
    std::optional<Device> device;
    device.emplace(loop_,
                   Device::Parts{std::move(grid), *cache_, std::move(local), *runner_, *logbook_},
                   profile,
                   Device::Events{.ready = [&] { ready(device->grid().name()); },
                                  .refused =
                                      [&](const wire::Error& error) {
                                        refusal = error;
                                        loop_.stop();
                                      }});
    const auto signals =
        loop_.on_signals({SIGTERM, SIGINT}, [&] { device->stop([&] { loop_.stop(); }); });
    const auto settle = wire::on_drop([&] { loop_.finish_offloaded(); });
    loop_.run();
    logbook_->write({});
    if (refusal) throw wire::Error(*refusal);
  }

 private:
  wire::File lock_;
  wire::TempFolder scratch_;
  std::unique_ptr<space::BlobStore> cache_;
  std::unique_ptr<worker::Logbook> logbook_;
  wire::AsioLoop loop_;
  std::unique_ptr<jobs::Runner> runner_;
};

}  // namespace

void serve(const client::Home& home, const Settings& settings, wire::Address address,
           const std::function<void(const Serving&)>& ready) {
  const Device::Profile profile = profile_of(settings, true);
  const wire::KeyPair keys = home.keys();
  if (const auto pairing = home.pairing(); pairing && pairing->root_key != keys.key.hex()) {
    throw wire::BadInput(fmt::format(
        "{} belongs to another root's grid; use `skep work`, or set SKEP_HOME for a new grid",
        home.path()));
  }
  Daemon daemon(home);
  wire::MemoryNetwork within(daemon.loop());
  std::unique_ptr<wire::Listener> listener = wire::zmq_listener(daemon.loop(), keys, address);
  const std::unique_ptr<space::Store> store = space::open_sqlite_store(home / "space.db");
  const std::shared_ptr<space::BlobStore> blobs =
      space::open_blob_folder(home / client::kServerBlobsFolder, space::Syncing::on);

  Root root(daemon.loop(), {keys.key, store.get(), blobs.get()});
  const std::vector<std::string> addresses = public_addresses(address);
  root.open(settings.name, client::default_device_name(), addresses);
  home.save({.root_key = keys.key.hex(), .addresses = {own_address(address)}});
  root.server().listen(within.listen(kOwnRoles));
  root.server().listen(std::move(listener));

  Serving serving{address};
  if (root.alone()) {
    serving.first_invitation = [&] {
      const auto invitation = client::Invitation::make(keys.key, addresses);
      root.server().apply({.changes = {invitation.put(client::kInvitationLifetime)}});
      return invitation.code();
    };
  }
  daemon.run(
      {.dialer_for = [&](const wire::PublicKey& /*server*/) { return within.dialer(keys.key); },
       .root_key = keys.key,
       .root_addresses = {kOwnRoles}},
      {keys.key.server_id(), blobs}, profile, [&](const std::string& name) {
        serving.name = name;
        ready(serving);
      });
}

void work(const client::Home& home, const Settings& settings,
          const std::function<void(const std::string& name, std::int64_t slots)>& ready) {
  const Device::Profile profile = profile_of(settings, false);
  Daemon daemon(home);
  client::Grid::Options grid = client::grid_options(daemon.loop(), home);
  if (grid.root_key == home.keys().key) {
    throw wire::BadInput(fmt::format(
        "{} is the root's home, and `skep serve` works too; a worker needs its own SKEP_HOME",
        home.path()));
  }
  daemon.run(std::move(grid), {}, profile,
             [&](const std::string& name) { ready(name, profile.abilities.slots); });
}

}  // namespace skep::node
