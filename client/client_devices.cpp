// The client's calls on the grid's membership.

#include <fmt/core.h>

#include "client/client.hpp"
#include "client/connection.hpp"
#include "client/invitation.hpp"
#include "client/job_tuples.hpp"
#include "wire/address.hpp"

namespace skep::client {
namespace {

/// The members that are not revoked, by key.
std::map<std::string, Member> members_of(Connection& connection) {
  std::map<std::string, Member> members;
  for (const wire::Entry& entry : connection.list(connection.root(), read_now(kMembersSpace))) {
    const std::optional<Member> member = body_of<Member>(entry.tuple);
    if (member && !member->revoked) members[entry.key] = *member;
  }
  return members;
}

ServerInfo root_info(Connection& connection) {
  for (ServerInfo& server :
       bodies_of<ServerInfo>(connection.list(connection.root(), read_now(kServersSpace)))) {
    if (wire::PublicKey::from_hex(server.key).server_id() == connection.root()) return server;
  }
  throw wire::Error(wire::Code::failed, "the root is not in the grid's directory");
}

void describe(Device& device, const Presence& presence) {
  device.roles.clear();
  for (const Role role : presence.roles) device.roles.emplace_back(wire::name_of(role));
  device.slots = presence.abilities.slots;
  device.busy = presence.busy;
  device.memory = presence.abilities.memory;
  device.arch = presence.abilities.arch;
  device.release = presence.release;
  device.condition = presence.condition;
  device.server = presence.server.has_value();
  device.whereabouts = presence.whereabouts;
  device.cluster = presence.cluster;
  for (const auto& [kind, version] : presence.abilities.kinds) device.kinds.push_back(kind);
  device.running = presence.running;
  device.allows_commands = presence.abilities.kinds.contains(kCommandKind);
}

}  // namespace

std::vector<Device> Client::devices() const {
  const std::string root_key = root_info(*connection_).key;
  const std::vector<Presence> online = connection_->online();
  const auto profiles =
      bodies_of<Presence>(connection_->list(connection_->root(), read_now(kProfilesSpace)));
  std::vector<Device> devices;
  for (const auto& [key, member] : members_of(*connection_)) {
    Device device{.name = member.name,
                  .root = key == root_key,
                  .guest = member.guest,
                  .pilot = member.pilot,
                  .phone = member.phone,
                  .roles = {"client"},
                  .allows_commands = member.commands};
    const auto now = std::ranges::find(online, member.name, &Presence::name);
    const auto before = std::ranges::find(profiles, member.name, &Presence::name);
    device.online = now != online.end();
    if (!member.phone && (device.online || before != profiles.end()))
      describe(device, device.online ? *now : *before);
    devices.push_back(std::move(device));
  }
  std::ranges::sort(devices, {}, [](const Device& one) { return std::pair(!one.root, one.name); });
  return devices;
}

void Client::require_devices(const std::vector<std::string>& names) const {
  if (names.empty()) return;
  const std::vector<Device> all = devices();
  for (const std::string& name : names) {
    const auto device = std::ranges::find(all, name, &Device::name);
    if (device == all.end()) {
      throw wire::BadInput(fmt::format(
          "--on: there is no device named '{}'; `skep devices` lists them", wire::printable(name)));
    }
    if (device->phone) throw wire::BadInput(fmt::format("--on: {} only posts jobs", name));
  }
}

Topology Client::topology() const {
  const std::optional<wire::Entry> entry =
      connection_->find(connection_->root(), kTopologySpace, kTopologyKey);
  return entry ? body_of<Topology>(entry->tuple).value_or(Topology()) : Topology();
}

std::string Client::name() const {
  const auto work = [](Grid& grid, const wire::Done<std::string>& done) {
    return grid.root().ask(wire::Renew{},
                           [&grid, done](const auto& /*any reply*/) { done(grid.name()); });
  };
  return connection_->on_loop<std::string>(work).next();
}

std::string Client::invite(const InviteOptions& options) const {
  const ServerInfo root = root_info(*connection_);
  std::vector<std::string> reachable =
      options.addresses.empty() ? root.addresses : options.addresses;
  for (std::string& address : reachable) address = wire::Address::parse(address).text();
  const auto invitation = Invitation::make(wire::PublicKey::from_hex(root.key), reachable);
  const Invited terms{.guest = options.guest,
                      .term = options.term,
                      .inviter = name(),
                      .pilot = options.pilot || options.launcher,
                      .launcher = options.launcher};
  connection_->call(connection_->root(),
                    wire::Batch{.changes = {invitation.put(options.ttl, terms)}});
  return invitation.code();
}

}  // namespace skep::client
