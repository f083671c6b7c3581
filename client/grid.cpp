#include "client/grid.hpp"

#include <fmt/format.h>
#include "wire/address.hpp"

namespace skep::client {
namespace {

/// Long enough for one chunk to cross a very slow link.
constexpr wire::Duration kBulkSilence = std::chrono::seconds(30);
/// A few tries of a write that waits for room.
constexpr wire::Duration kBlockedFor = std::chrono::seconds(3);
constexpr std::string_view kVia = " via ";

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
  read_directory(options_.known_servers);
  Session::Options first = session_options(root_id());
  first.connect_timeout = options_.connect_timeout;
  peers_[root_id()].control = std::make_unique<Session>(loop_, std::move(first), options_.events);
}

Session::Options Grid::session_options(wire::ServerId server) {
  if (server != root_id()) watch_directory();
  const auto dialer = [this, server](const std::string& way, wire::Link::Events events) {
    // A way is an address, or "ADDRESS via NAME,NAME", with the address of the first name.
    const std::size_t split = way.find(kVia);
    std::vector<wire::ServerId> path;
    for (const std::string& name : split == std::string::npos
                                       ? std::vector<std::string>()
                                       : wire::split(way.substr(split + kVia.size()), ',')) {
      if (const auto hop = server_named(name)) path.push_back(*hop);
    }
    path.push_back(has_departed(server) ? root_id() : server);
    return dial(std::move(path), way.substr(0, split), std::move(events));
  };
  // A further server may not have heard of a new device yet, so its refusal is not final.
  return {.dialer = dialer,
          .explain_refusal = server == root_id() ? explain_device_refusal : nullptr,
          .look_up = [this, server] { return ways_to(server); },
          .no_room =
              [this, server](const wire::Error& refusal) {
                Peer& peer = peers_[server];
                peer.lack = refusal.what();
                const bool news =
                    std::exchange(peer.blocked_until, loop_.now() + kBlockedFor) <= loop_.now();
                if (news && options_.on_no_room) options_.on_no_room(peer.lack);
              }};
}

Session::Options Grid::direct_options(wire::ServerId server) {
  return {.dialer = dialer(server), .addresses = direct_addresses(server)};
}

const wire::Dialer& Grid::dialer(wire::ServerId server) {
  wire::Dialer& known = dialers_[server];
  if (!known)
    known = options_.dialer_for(server == root_id()
                                    ? options_.root_key
                                    : wire::PublicKey::from_hex(directory_.at(server).key));
  return known;
}

std::unique_ptr<wire::Link> Grid::dial(std::vector<wire::ServerId> path, const std::string& address,
                                       wire::Link::Events events) {
  const wire::ServerId target = path.back();
  path.pop_back();
  if (path.empty()) return dialer(target)(address, std::move(events));
  const auto outer = [&](wire::Link::Events outer_events) {
    return dial(path, address, std::move(outer_events));
  };
  return options_.dial_through(outer, target, dialer(target), std::move(events));
}

std::vector<std::string> Grid::direct_addresses(wire::ServerId server) const {
  if (server != root_id())
    return directory_.contains(server) ? directory_.at(server).addresses
                                       : std::vector<std::string>();
  const std::vector<std::string> now =
      options_.look_up_root ? options_.look_up_root() : options_.root_addresses;
  return now.empty() ? options_.root_addresses : now;
}

std::vector<std::string> Grid::ways_to(wire::ServerId server) const {
  std::vector<std::string> direct = direct_addresses(server);
  if (direct.empty() || !options_.dial_through || server == options_.own_server) return direct;
  std::vector<std::string> ways;
  const auto add_route = [&](const std::vector<std::string>& via) {
    const std::optional<wire::ServerId> first = server_named(via.front());
    if (!first || first == options_.own_server) return;
    // A link that works names its address first.
    const auto peer = peers_.find(*first);
    const bool linked =
        peer != peers_.end() && peer->second.control && peer->second.control->connected();
    for (const std::string& address :
         linked ? peer->second.control->addresses() : direct_addresses(*first)) {
      if (address.find(kVia) == std::string::npos)
        return ways.push_back(fmt::format("{}{}{}", address, kVia, fmt::join(via, ",")));
    }
  };
  if (routes_.contains(server)) add_route(routes_.at(server));
  ways.insert(ways.end(), direct.begin(), direct.end());
  for (const wire::ServerId other : servers()) {
    if (other != server) add_route({name_of(other)});
  }
  return ways;
}

void Grid::set_routes(const std::vector<Route>& routes) {
  auto before = std::exchange(routes_, {});
  for (const Route& route : routes) {
    if (const auto server = server_named(route.to); server && !route.via.empty())
      routes_[*server] = route.via;
  }
  for (const auto& [server, peer] : peers_) {
    if (before[server] != (routes_.contains(server) ? routes_[server] : std::vector<std::string>()))
      peer.reconnect();
  }
}

void Grid::stop_detour(wire::ServerId server) {
  if (!is_routed(server) || has_route(server)) return;
  at(server).start_over();
  if (peers_[server].bulk) peers_[server].bulk->start_over();
}

bool Grid::is_routed(wire::ServerId server) {
  return at(server).connected() && at(server).addresses().front().find(kVia) != std::string::npos;
}

std::string Grid::name_of(wire::ServerId server) const {
  return server == root_id()           ? root_name_
         : directory_.contains(server) ? directory_.at(server).name
                                       : "";
}

std::optional<wire::ServerId> Grid::server_named(const std::string& name) const {
  if (!name.empty() && name == root_name_) return root_id();
  const auto found = std::ranges::find_if(
      directory_, [&](const auto& entry) { return entry.second.name == name; });
  return found == directory_.end() ? std::nullopt : std::optional(found->first);
}

void Grid::watch_directory(std::function<void()> changed) {
  if (changed) directory_changed_ = std::move(changed);
  if (directory_mirror_) return;
  directory_mirror_ = mirror(root(), kServersSpace, [this](const Entries& entries) {
    const std::vector<ServerInfo> servers = bodies_of<ServerInfo>(entries);
    for (const Departed& departed : bodies_of<Departed>(entries)) note_departure(departed);
    read_directory(servers);
    if (options_.remember_servers) options_.remember_servers(servers);
    if (directory_changed_) directory_changed_();
  });
}

void Grid::note_departure(const Departed& departed) {
  const wire::Error error(wire::Code::unreachable,
                          fmt::format("the server {} has been revoked", departed.name));
  if (departed.server == root_id() || !departed_.emplace(departed.server, error).second) return;
  const auto peer = peers_.find(departed.server);
  if (peer == peers_.end()) return;
  if (peer->second.control) peer->second.control->end(error);
  if (peer->second.bulk) peer->second.bulk->change_server();
}

void Grid::read_directory(const std::vector<ServerInfo>& servers) {
  auto before = std::exchange(directory_, {});
  for (const ServerInfo& info : servers) {
    auto key = wire::attempt([&] {
      for (const std::string& address : info.addresses) wire::Address::parse(address);
      return wire::PublicKey::from_hex(info.key);
    });
    if (key && *key == options_.root_key) root_name_ = info.name;
    if (key && *key != options_.root_key) directory_[key->server_id()] = info;
  }
  // A server that has been revoked has no addresses now, so its links end here.
  for (const auto& [server, peer] : peers_) {
    if (server != root_id() && before[server].addresses != direct_addresses(server))
      peer.reconnect();
  }
}

std::vector<wire::ServerId> Grid::servers() const {
  std::vector<wire::ServerId> all{root_id()};
  for (const auto& [server, info] : directory_) all.push_back(server);
  return all;
}

void Grid::Peer::reconnect() const {
  if (control) control->reconnect();
  if (bulk) bulk->reconnect();
}

void Grid::reconnect() {
  for (const auto& [server, peer] : peers_) peer.reconnect();
}

std::vector<Blocked> Grid::blocked() const {
  std::vector<Blocked> all;
  for (const auto& [server, peer] : peers_) {
    if (loop_.now() < peer.blocked_until) all.push_back({server, peer.lack});
  }
  return all;
}

Session& Grid::at(wire::ServerId server) {
  std::unique_ptr<Session>& session = peers_[server].control;
  if (session) return *session;
  const auto link = [this, server](std::string_view why) {
    if (options_.on_other_link) options_.on_other_link(name_of(server), why);
  };
  session = std::make_unique<Session>(loop_, session_options(server), Session::Events{link});
  if (has_departed(server)) session->end(departed_.at(server));
  return *session;
}

Session& Grid::bulk(wire::ServerId server) {
  std::unique_ptr<Session>& session = peers_[server].bulk;
  if (!session) {
    Session::Options options = session_options(server);
    options.look_up = [this, server] {
      return at(has_departed(server) ? root_id() : server).addresses();
    };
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
