#include "client/grid.hpp"

#include "wire/address.hpp"

namespace skep::client {
namespace {

/// Long enough for one chunk to cross a very slow link.
constexpr wire::Duration kBulkSilence = std::chrono::seconds(30);

}  // namespace

std::string explain_device_refusal(wire::Admission admission) {
  return std::string(admission == wire::Admission::spent
                         ? "this device has been revoked"
                         : "the grid does not know this device, or its membership has ended") +
         "; to pair it again, get a code with `skep invite` and give it to `skep work` or "
         "`skep join`";
}

std::string explain_invitation_refusal(wire::Admission admission) {
  return std::string(admission == wire::Admission::spent ? "this invitation has already been used"
                                                         : "this invitation has expired") +
         "; get a new one with `skep invite`";
}

Grid::Grid(wire::Loop& loop, Options options) : loop_(loop), options_(std::move(options)) {
  Session::Options first = session_options(root_id());
  first.connect_timeout = options_.connect_timeout;
  peers_[root_id()].control = std::make_unique<Session>(loop_, std::move(first), options_.events);
}

Session::Options Grid::session_options(wire::ServerId server) {
  if (server == root_id()) {
    return {.dialer = options_.dialer_for(options_.root_key),
            .addresses = options_.root_addresses,
            .explain_refusal = explain_device_refusal,
            .look_up = options_.look_up_root};
  }
  watch_directory();
  // A further server may not have heard of a new device yet, so its refusal is not final.
  const auto dialer = [this, server, known = wire::Dialer()](const std::string& address,
                                                             wire::Link::Events events) mutable {
    if (!known) known = options_.dialer_for(wire::PublicKey::from_hex(directory_.at(server).key));
    return known(address, std::move(events));
  };
  const auto look_up = [this, server] {
    return directory_.contains(server) ? directory_.at(server).addresses
                                       : std::vector<std::string>();
  };
  return {.dialer = dialer, .look_up = look_up};
}

void Grid::watch_directory(std::function<void()> changed) {
  if (changed) directory_changed_ = std::move(changed);
  if (directory_mirror_) return;
  directory_mirror_ =
      mirror(root(), kServersSpace, [this](const Entries& entries) { read_directory(entries); });
}

void Grid::read_directory(const Entries& entries) {
  for (ServerInfo& info : bodies_of<ServerInfo>(entries)) {
    auto key = wire::attempt([&] {
      for (const std::string& address : info.addresses) wire::Address::parse(address);
      return wire::PublicKey::from_hex(info.key);
    });
    if (!key || *key == options_.root_key) continue;
    const bool moved =
        std::exchange(directory_[key->server_id()], info).addresses != info.addresses;
    const auto peer = peers_.find(key->server_id());
    if (moved && peer != peers_.end()) peer->second.reconnect();
  }
  if (directory_changed_) directory_changed_();
}

std::vector<wire::ServerId> Grid::servers() const {
  std::vector<wire::ServerId> all{root_id()};
  for (const auto& [server, info] : directory_) all.push_back(server);
  return all;
}

wire::Duration Grid::round_trip() const {
  wire::Duration longest{};
  for (const auto& [server, peer] : peers_) {
    if (peer.control && peer.control->connected())
      longest = std::max(longest, peer.control->round_trip());
  }
  return longest;
}

void Grid::Peer::reconnect() const {
  if (control) control->reconnect();
  if (bulk) bulk->reconnect();
}

void Grid::reconnect() {
  for (const auto& [server, peer] : peers_) peer.reconnect();
}

Session& Grid::at(wire::ServerId server) {
  std::unique_ptr<Session>& session = peers_[server].control;
  if (session) return *session;
  const auto link = [this, server](std::string_view why) {
    if (options_.on_other_link) options_.on_other_link(directory_.at(server).name, why);
  };
  session = std::make_unique<Session>(loop_, session_options(server), Session::Events{link});
  return *session;
}

Session& Grid::bulk(wire::ServerId server) {
  std::unique_ptr<Session>& session = peers_[server].bulk;
  if (!session) {
    Session::Options options = session_options(server);
    options.look_up = [&control = at(server)] { return control.addresses(); };
    options.silence = kBulkSilence;
    session = std::make_unique<Session>(loop_, std::move(options));
  }
  return *session;
}

Leases& Grid::leases(wire::ServerId server) {
  std::unique_ptr<Leases>& leases = peers_[server].leases;
  if (!leases) leases = std::make_unique<Leases>(at(server));
  return *leases;
}

}  // namespace skep::client
