#include "coordinator/pilots.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "client/connection.hpp"
#include "client/dial.hpp"
#include "jobs/process_linux.hpp"

namespace skep::coordinator {
namespace {

constexpr wire::Duration kPairingPatience = std::chrono::seconds(20);
constexpr std::int64_t kLargestPilotLog = 16 << 20;

std::string pilots_folder(const client::Home& home) {
  return std::filesystem::absolute(home / "pilots");
}

std::string pilots_log(const client::Home& home) { return pilots_folder(home) + ".log"; }

wire::File lock_pilots(const client::Home& home) {
  std::optional<wire::File> lock = home.try_lock("pilots");
  if (!lock) throw wire::BadInput("`skep pilots` is already running with this home");
  return std::move(*lock);
}

/// Those of the root, and of each further server that is online.
std::vector<client::Patch> open_patches(client::Connection& connection,
                                        const std::vector<client::Presence>& online) {
  std::set<wire::ServerId> servers{connection.root()};
  for (const client::Presence& device : online)
    servers.insert(device.server.value_or(connection.root()));
  std::vector<client::Patch> patches;
  for (const wire::ServerId server : servers) {
    std::ranges::move(client::bodies_of<client::Patch>(
                          connection.list(server, client::read_now(client::kPatchesSpace))),
                      std::back_inserter(patches));
  }
  return patches;
}

}  // namespace

Pilots::Pilots(const client::Home& home, client::Client client, Options options)
    : home_(home),
      client_(std::move(client)),
      options_(std::move(options)),
      lock_(lock_pilots(home)),
      policy_(options_.most, options_.abilities) {
  wire::make_folders(pilots_folder(home));
  if (wire::File::open_or_create(pilots_log(home)).size() > kLargestPilotLog)
    wire::File::create(pilots_log(home));
}

std::string Pilots::script(const client::Home& home, const std::string& name,
                           const Options& options) {
  return slurm::pilot_script(jobs::own_program(), pilots_folder(home) + "/" + name,
                             pilots_log(home), options.device_options);
}

void Pilots::launch() {
  const std::string random = wire::random_bytes(5);
  const std::string name = "pilot-" + wire::to_hex(wire::view_as<std::uint8_t>(random));
  const client::Home credential(pilots_folder(home_) + "/" + name);
  wire::make_folders(credential.path());
  // It is paired now, because an invitation could expire in the queue.
  client::join(credential, {client_.invite({.pilot = true}), name, kPairingPatience});
  if (!options_.addresses.empty()) {
    client::Pairing pairing = credential.pairing().value();
    pairing.addresses = options_.addresses;
    credential.save(pairing);
  }
  const std::string id =
      slurm::submit(name, script(home_, name, options_), options_.sbatch_options);
  unproven_.insert(name);
  wire::log_info(fmt::format("submitted {} as Slurm job {}", name, id));
}

void Pilots::retire(const std::string& name) {
  auto revoked = wire::attempt([&] {
    client_.revoke(name);
    return wire::Ok{};
  });
  // Bad input means that it was never paired, or is revoked already.
  if (!revoked && !revoked.failed_with(wire::Code::bad_input)) throw wire::Error(revoked.error());
  wire::remove_tree(pilots_folder(home_) + "/" + name);
}

std::vector<slurm::Job> Pilots::clear_away(std::optional<wire::Instant> now) {
  const std::vector<slurm::Job> queue = slurm::queue();
  std::vector<slurm::Job> own;
  for (const auto& entry : std::filesystem::directory_iterator(pilots_folder(home_))) {
    const std::string name = entry.path().filename();
    if (const auto job = std::ranges::find(queue, name, &slurm::Job::name); job != queue.end()) {
      own.push_back(*job);
      continue;
    }
    retire(name);
    wire::log_info(fmt::format("{} has ended, and is revoked", name));
    if (unproven_.erase(name) == 0 || !now) continue;
    wire::log_warning(fmt::format("{} was never seen working; see {}. The next waits {}", name,
                                  pilots_log(home_), wire::format_duration(policy_.failed(*now))));
  }
  return own;
}

void Pilots::tend(wire::Instant now) {
  std::vector<slurm::Job> own = clear_away(now);
  client::Connection& connection = connection_of(client_);
  const std::vector<client::Presence> online = connection.online();
  std::vector<client::Presence> pilots;
  std::vector<client::Presence> others;
  for (const client::Presence& device : online) {
    (std::ranges::count(own, device.name, &slurm::Job::name) > 0 ? pilots : others)
        .push_back(device);
    if (device.busy > 0 && unproven_.erase(device.name) > 0) policy_.succeeded();
  }

  const std::int64_t wanted = policy_.wanted(open_patches(connection, online), others, pilots);
  if (wanted == 0) {
    // The backlog has gone, so it is no fault of theirs if they find nothing to do.
    unproven_.clear();
    policy_.succeeded();
  }
  std::int64_t lacking = wanted - std::ssize(own);
  // Those that run leave by themselves when they are idle.
  for (const slurm::Job& job : own) {
    if (lacking >= 0 || !job.pending) continue;
    slurm::cancel(job.id);
    unproven_.erase(job.name);
    ++lacking;
  }
  for (; lacking > 0 && policy_.may_submit(now); --lacking) {
    try {
      launch();
    } catch (const wire::Error& error) {
      wire::log_warning(fmt::format("cannot submit a pilot: {}. The next try is in {}",
                                    error.what(), wire::format_duration(policy_.failed(now))));
    }
  }
}

void Pilots::abandon() const {
  for (const slurm::Job& job : slurm::queue()) {
    if (job.name.find('/') == std::string::npos && job.name.starts_with("pilot-") &&
        home_.has("pilots/" + job.name))
      slurm::cancel(job.id);
  }
}

bool Pilots::recall() {
  const std::vector<slurm::Job> own = clear_away(std::nullopt);
  for (const slurm::Job& job : own) slurm::cancel(job.id);
  return own.empty();
}

}  // namespace skep::coordinator
