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
    Device device{.name = member.name, .root = key == root_key, .roles = {"client"}};
    const auto now = std::ranges::find(online, member.name, &Presence::name);
    const auto before = std::ranges::find(profiles, member.name, &Presence::name);
    device.online = now != online.end();
    if (device.online || before != profiles.end()) describe(device, device.online ? *now : *before);
    devices.push_back(std::move(device));
  }
  std::ranges::sort(devices, {}, [](const Device& one) { return std::pair(!one.root, one.name); });
  return devices;
}

std::string Client::invite(wire::Duration ttl, const std::vector<std::string>& addresses) const {
  const ServerInfo root = root_info(*connection_);
  std::vector<std::string> reachable = addresses.empty() ? root.addresses : addresses;
  for (std::string& address : reachable) address = wire::Address::parse(address).text();
  const auto invitation = Invitation::make(wire::PublicKey::from_hex(root.key), reachable);
  connection_->call(connection_->root(), wire::Batch{.changes = {invitation.put(ttl)}});
  return invitation.code();
}

void Client::revoke(const std::string& name) const {
  for (auto [key, member] : members_of(*connection_)) {
    if (member.name != name) continue;
    if (key == root_info(*connection_).key) {
      throw wire::BadInput(fmt::format("{} is the root, which cannot be revoked", name));
    }
    member.revoked = true;
    connection_->commit(connection_->root(), {.changes = {put_keyed(kMembersSpace, key, member),
                                                          wire::Remove{kPresenceSpace, name},
                                                          wire::Remove{kProfilesSpace, name}},
                                              .urgent = true});
    return;
  }
  throw wire::BadInput(
      fmt::format("there is no device named {}; `skep devices` lists them", wire::printable(name)));
}

}  // namespace skep::client
