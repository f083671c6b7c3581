// The client's calls on the grid's membership.

#include <fmt/core.h>

#include "client/client.hpp"
#include "client/connection.hpp"
#include "client/invitation.hpp"
#include "client/job_tuples.hpp"
#include "client/reputation.hpp"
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

/// Forgets the jobs whose results a server holds, or their ids would be taken for ever.
void forget_jobs_on(wire::ServerId server, Connection& connection, wire::Batch& batch) {
  for (const wire::Entry& entry :
       connection.list(connection.root(), read_now(kJobsSpace, every<Forward>()))) {
    if (body_of<Forward>(entry.tuple).value_or(Forward()).server == server)
      batch.changes.emplace_back(wire::Remove{kJobsSpace, entry.key});
  }
  for (const Patch& patch :
       bodies_of<Patch>(connection.list(connection.root(), read_now(kPatchesSpace)))) {
    if (patch.run.results == server)
      std::ranges::move(clear_work(patch.run).changes, std::back_inserter(batch.changes));
  }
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
  const Invited terms{.guest = options.guest, .term = options.term, .inviter = name()};
  connection_->call(connection_->root(),
                    wire::Batch{.changes = {invitation.put(options.ttl, terms)}});
  return invitation.code();
}

void Client::revoke(const std::string& name) const {
  const std::string root_key = root_info(*connection_).key;
  wire::Batch batch{.urgent = true};
  bool found = false;
  for (const wire::Entry& entry : connection_->list(connection_->root(), read_now(kMembersSpace))) {
    const std::optional<Invited> invited = body_of<Invited>(entry.tuple);
    if (invited && invited->used_by.empty() && invited->inviter == name) {
      batch.changes.emplace_back(wire::Remove{kMembersSpace, entry.key});
    }
    std::optional<Member> member = body_of<Member>(entry.tuple);
    if (!member || member->revoked ||
        (member->name != name && !(member->guest && member->inviter == name)))
      continue;
    if (entry.key == root_key)
      throw wire::BadInput(fmt::format("{} is the root, which cannot be revoked", name));
    found = found || member->name == name;
    member->revoked = true;
    batch.changes.emplace_back(put_keyed(kMembersSpace, entry.key, *member));
    if (connection_->find(connection_->root(), kServersSpace, entry.key)) {
      batch.changes.emplace_back(wire::Remove{kServersSpace, entry.key});
      forget_jobs_on(wire::PublicKey::from_hex(entry.key).server_id(), *connection_, batch);
    }
    for (const std::string& space : {kPresenceSpace, kProfilesSpace, kReputationsSpace}) {
      batch.changes.emplace_back(wire::Remove{space, member->name});
    }
  }
  if (!found) {
    throw wire::BadInput(fmt::format("there is no device named {}; `skep devices` lists them",
                                     wire::printable(name)));
  }
  connection_->commit(connection_->root(), std::move(batch));
}

}  // namespace skep::client
