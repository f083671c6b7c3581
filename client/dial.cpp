#include "client/dial.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <filesystem>

#include "client/client.hpp"
#include "client/drivers.hpp"
#include "client/invitation.hpp"
#include "wire/tunnel.hpp"
#include "wire/zmq_link.hpp"

namespace skep::client {
namespace {

/// Where a client's downloads go. One process at a time uses the lasting folder, so that a download
/// can resume after its client died. Any others get a temporary one.
class Downloads {
 public:
  /// With a `scratch` folder, it is always a temporary one, in there.
  Downloads(const Home& home, const std::string& scratch)
      : lock_(scratch.empty() ? home.try_lock("downloads") : std::nullopt) {
    if (!lock_) temporary_.emplace(scratch.empty() ? home.path() : scratch);
    const std::string folder = lock_ ? home / "downloads" : temporary_->path();
    const auto yesterday = std::filesystem::file_time_type::clock::now() - std::chrono::days(1);
    std::error_code missing;
    if (lock_ && std::filesystem::last_write_time(folder + "/drafts", missing) < yesterday) {
      wire::remove_tree(folder);
    }
    store_ = space::open_blob_folder(folder, space::Syncing::off);
  }

  space::BlobStore& store() { return *store_; }

 private:
  std::optional<wire::File> lock_;
  std::optional<wire::TempFolder> temporary_;
  std::unique_ptr<space::BlobStore> store_;
};

std::vector<ServerInfo> known_servers(const Home& home) {
  using Servers = std::vector<ServerInfo>;
  return home.read_json<Servers>(kKnownServersFile).value_or(Servers());
}

Blobs::Local local_blobs(const Home& home) {
  const std::string folder = home / kServerBlobsFolder;
  if (!std::filesystem::exists(folder)) return {};
  return {home.keys().key.server_id(), space::open_blob_folder(folder, space::Syncing::on)};
}

/// All that a connected client owns.
struct Dialled {
  Dialled(const Home& home, const ConnectOptions& options, wire::Timeout first_contact,
          const std::string& scratch)
      : grid(driver.loop(),
             [&] {
               Grid::Options given = grid_options(driver.loop(), home);
               given.connect_timeout = first_contact;
               given.on_no_room = options.on_no_room;
               given.events.link = options.on_link;
               given.on_other_link = [tell = options.on_link](const std::string& server,
                                                              std::string_view why) {
                 if (tell && !why.empty()) tell(fmt::format("the server {}: {}", server, why));
               };
               return given;
             }()),
        downloads(home, scratch),
        blobs(grid, downloads.store(), {}, local_blobs(home)) {}
  ~Dialled() { driver.stop(); }

  ThreadDriver driver;
  Grid grid;
  Downloads downloads;
  Blobs blobs;
  Connection connection{driver, grid, blobs};
};

/// Runs one request on a session of its own.
template <class Request>
wire::Expected<typename Request::Reply> call_once(const wire::KeyPair& keys,
                                                  const Invitation& invitation,
                                                  wire::Timeout timeout, Request request,
                                                  std::string& device) {
  wire::AsioLoop loop;
  Session session(loop, {.dialer = wire::zmq_dialer(loop, keys, invitation.root),
                         .addresses = invitation.addresses,
                         .connect_timeout = timeout,
                         .explain_refusal = explain_invitation_refusal});
  std::optional<wire::Expected<typename Request::Reply>> outcome;
  session.call(std::move(request), [&](wire::Expected<typename Request::Reply> reply) {
    outcome.emplace(std::move(reply));
    loop.stop();
  });
  loop.run();
  device = session.welcome().device;
  return std::move(*outcome);
}

/// The name under which the invitation's grid knows these keys, if it admits them.
std::optional<std::string> admitted_as(const wire::KeyPair& keys, const Invitation& invitation,
                                       wire::Timeout timeout) {
  std::string name;
  auto outcome = call_once(keys, invitation, timeout, wire::Renew{}, name);
  if (outcome.failed_with(wire::Code::refused)) return std::nullopt;
  if (!outcome) throw wire::Error(outcome.error());
  return name;
}

}  // namespace

Grid::Options grid_options(wire::AsioLoop& loop, const Home& home) {
  const std::optional<Pairing> pairing = home.pairing();
  if (!pairing) {
    throw wire::Error(
        wire::Code::refused,
        fmt::format("this device ({}) belongs to no grid; start one with `skep serve`, "
                    "or pair with a code from `skep invite`",
                    home.path()));
  }
  return {.dialer_for =
              [&loop, keys = home.keys()](const wire::PublicKey& server) {
                return wire::zmq_dialer(loop, keys, server);
              },
          .root_key = wire::PublicKey::from_hex(pairing->root_key),
          .root_addresses = pairing->addresses,
          // `skep join --address` may change them under a running device.
          .look_up_root =
              [home] {
                auto now =
                    wire::attempt([&] { return home.pairing().value_or(Pairing()).addresses; });
                return now ? *now : std::vector<std::string>();
              },
          .dial_through =
              [&loop](const auto& outer, wire::ServerId target, const wire::Dialer& inner,
                      wire::Link::Events events) {
                return wire::dial_through(loop, outer, target, inner, std::move(events));
              },
          .known_servers = known_servers(home),
          .remember_servers =
              [home](const std::vector<ServerInfo>& servers) {
                // It is only a hint, so a full disk is no reason to stop.
                wire::attempt([&] {
                  if (servers.size() > 1 || home.has(kKnownServersFile))
                    home.write_json(kKnownServersFile, wire::to_value(servers));
                  return wire::Ok{};
                });
              }};
}

Client Client::connect(const ConnectOptions& options) {
  const auto dialled = std::make_shared<Dialled>(Home(options.home), options, options.timeout, "");
  dialled->driver.start(ThreadDriver::Lending::yes);
  dialled->connection.call(dialled->grid.root_id(), wire::Renew{});  // Any request makes contact.
  return Client({dialled, &dialled->connection});
}

Client connect_beside(const Home& home, const std::string& scratch) {
  const auto dialled = std::make_shared<Dialled>(home, ConnectOptions(), std::nullopt, scratch);
  dialled->driver.start();
  return Client({dialled, &dialled->connection});
}

std::optional<std::string> join(const Home& home, const JoinOptions& options) {
  const Invitation invitation = Invitation::parse(options.code);
  if (!options.name.empty()) require_plain_name("a device's name", options.name);
  const Pairing pairing{.root_key = invitation.root.hex(),
                        .addresses = invitation.addresses,
                        .invitation = invitation.keys().key.hex()};
  if (const std::optional<Pairing> before = home.pairing()) {
    if (before->invitation == pairing.invitation) return std::nullopt;
    if (home.is_root()) {
      throw wire::BadInput(
          fmt::format("{} is the home of a root; give the new device its own, by setting SKEP_HOME",
                      home.path()));
    }
    if (before->root_key != pairing.root_key) {
      throw wire::BadInput(fmt::format(
          "{} belongs to another grid; `skep leave` first, or set SKEP_HOME", home.path()));
    }
    // A member keeps its identity, and learns the root's addresses. A revoked one starts anew.
    if (admitted_as(home.keys(), invitation, options.timeout)) {
      home.save(pairing);
      return std::nullopt;
    }
    home.forget_identity();
  }

  const wire::KeyPair keys = home.keys();
  const wire::Pair request{.key = {std::string(wire::bytes_of(std::span(keys.key.bytes)))},
                           .name = options.name.empty() ? default_device_name() : options.name,
                           .adapt_name = options.name.empty()};
  std::string unused;
  auto paired = call_once(invitation.keys(), invitation, options.timeout, request, unused);
  // It may have been this very device that used the invitation, and lost the reply.
  std::optional<std::string> name = paired.failed_with(wire::Code::refused)
                                        ? admitted_as(keys, invitation, options.timeout)
                                        : std::nullopt;
  if (!name) name = paired->name;
  home.save(pairing);
  return name;
}

wire::Expected<wire::Welcome> knock(const wire::KeyPair& keys, const wire::PublicKey& server,
                                    const std::string& address, wire::Duration timeout,
                                    const std::function<std::string(wire::Admission)>& explain) {
  wire::AsioLoop loop;
  std::optional<wire::Error> failure = wire::Error(wire::Code::unreachable, "no answer");
  const auto link = [&](std::string_view why) {
    failure = why.empty() ? std::nullopt
                          : std::optional(wire::Error(wire::Code::unreachable, std::string(why)));
    loop.stop();
  };
  const auto ended = [&](const wire::Error& error) {
    if (error.code() == wire::Code::refused) failure = error;
    loop.stop();
  };
  const Session session(
      loop, {wire::zmq_dialer(loop, keys, server), {address}, timeout, timeout, explain},
      {link, ended});
  loop.run();
  return failure ? wire::Expected<wire::Welcome>(*failure) : session.welcome();
}

void relocate(const Home& home, const std::string& address, wire::Duration timeout) {
  std::optional<Pairing> pairing = home.pairing();
  if (!pairing)
    throw wire::BadInput("this device belongs to no grid, so it needs a code from `skep invite`");
  auto welcome = knock(home.keys(), wire::PublicKey::from_hex(pairing->root_key), address, timeout,
                       explain_device_refusal);
  if (!welcome) {
    throw wire::Error(welcome.error().code(),
                      fmt::format("{}: {}; nothing was changed", address, welcome.error().what()));
  }
  std::erase(pairing->addresses, address);
  pairing->addresses.insert(pairing->addresses.begin(), address);
  home.save(*pairing);
}

std::string default_device_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string name;
  for (const char c : std::string_view(host.data())) {
    if (c == '.' || name.size() == 48) break;
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || (c == '-' && !name.empty())) name += c;
  }
  return name.empty() ? "device" : name;
}

}  // namespace skep::client
