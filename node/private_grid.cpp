#include "node/private_grid.hpp"

#include "client/dial.hpp"
#include "client/drivers.hpp"
#include "node/root.hpp"
#include "node/settings.hpp"
#include "wire/memory_link.hpp"

namespace skep::node {
namespace {

class PrivateGrid {
 public:
  PrivateGrid(const std::string& folder, const Settings& settings)
      : blobs_(space::make_blob_table(folder)),

        store_(space::make_scratch_store(folder + "/tuples")),
        root_(driver_.loop(), {.key = key_, .store = store_.get(), .blobs = blobs_.get()}) {
    root_.open(settings.name, client::default_device_name(), {});
    root_.server().listen(network_.listen("private"));

    // Whoever starts a private grid wants the work done now, so no rule of politeness applies.
    Device::Profile profile =
        profile_of(settings, Standing::root, roles::make_probe(folder)->read());
    runner_ = jobs::make_process_runner(driver_.loop(),
                                        kernels_with(settings.kernels, profile.abilities), folder);
    profile.rules.reset();
    profile.roles = {client::Role::executer, client::Role::composer, client::Role::space};
    profile.checks = false;
    const client::Grid::Options links{
        .dialer_for = [this](const wire::PublicKey& /*server*/) { return network_.dialer(key_); },
        .root_key = key_,
        .root_addresses = {"private"}};
    device_.emplace(
        driver_.loop(),
        Device::Parts{links, *cache_, {key_.server_id(), blobs_}, *runner_, logbook_}, profile,
        Device::Events{.ready = [this] { driver_.publish([this] { ready_ = true; }); }});
    connection_.emplace(driver_, device_->grid(), device_->blobs());
    driver_.start();
  }
  ~PrivateGrid() { driver_.stop(); }

  client::Connection& connection() {
    driver_.wait([this] { return ready_; }, client::Interruptible::no);
    return *connection_;
  }

 private:
  /// Nothing leaves the process, so any key will do.
  wire::PublicKey key_;
  std::shared_ptr<space::BlobStore> blobs_;
  std::unique_ptr<space::Store> store_;
  std::unique_ptr<space::BlobStore> cache_ = space::make_blob_table();
  worker::MemoryLogbook logbook_;
  client::ThreadDriver driver_;
  wire::MemoryNetwork network_{driver_.loop()};
  std::unique_ptr<jobs::Runner> runner_;
  Root root_;
  std::optional<Device> device_;
  std::optional<client::Connection> connection_;
  bool ready_ = false;
};

}  // namespace

client::Client start_private_grid(const std::string& folder,
                                  const std::vector<std::string>& kernels) {
  Settings settings = load_settings(client::Home());
  settings.allow_commands = true;
  if (!kernels.empty()) settings.kernels = kernels;
  if (settings.slots == 0) settings.slots.reset();
  const auto grid = std::make_shared<PrivateGrid>(folder, settings);
  return client::Client({grid, &grid->connection()});
}

}  // namespace skep::node
