#include "node/root_gate.hpp"

#include <fmt/core.h>

#include "client/client.hpp"
#include "client/grid.hpp"
#include "node/members.hpp"
#include "wire/limits.hpp"

namespace skep::node {

std::optional<client::Member> find_member(space::Table& table, const std::string& key) {
  return find_body<client::Member>(table, client::kMembersSpace, key);
}

bool name_taken(space::Table& table, const std::string& name) {
  space::Space* members = table.find_space(client::kMembersSpace);
  if (members == nullptr) return false;
  bool taken = false;
  space::Table::scan(*members, client::every<client::Member>(), {}, true,
                     [&](space::Stored& tuple) {
                       const auto member = client::body_of<client::Member>(tuple.tuple);
                       taken = member && !member->revoked && member->name == name;
                       return !taken;
                     });
  return taken;
}

space::Pass RootGate::pass(space::Table& table, const wire::PublicKey& key) {
  using wire::Admission;
  if (const auto member = find_member(table, key.hex())) {
    if (!member->revoked)
      return {.admission = Admission::admitted,
              .text = member->name,
              .guest = member->guest,
              .pilot = member->pilot};
    return {Admission::spent, client::explain_device_refusal(Admission::spent)};
  }
  if (const auto invited = find_body<client::Invited>(table, client::kMembersSpace, key.hex())) {
    if (invited->used_by.empty()) return {Admission::admitted, "(invited)", true};
    return {Admission::spent, client::explain_invitation_refusal(Admission::spent)};
  }
  return {Admission::unknown, client::explain_device_refusal(Admission::unknown)};
}

wire::Paired RootGate::pair(space::Engine& engine, const wire::PublicKey& invitation,
                            const wire::Pair& request) {
  auto paired = wire::attempt([&] { return enrol(engine, invitation, request); });
  if (paired) return *paired;
  const space::Stored& tuple =
      *space::Table::find(*engine.table().find_space(space()), invitation.hex());
  auto invited = client::body_of<client::Invited>(tuple.tuple).value();
  const bool last = ++invited.refusals >= wire::limits::kPairingAttempts;
  wire::Put put = client::put_keyed(space(), tuple.key, invited);
  if (tuple.expires) put.ttl = *tuple.expires - engine.now();
  engine.apply(
      {.changes = {last ? wire::Change(wire::Remove{space(), tuple.key}) : std::move(put)}});
  if (!last) return *paired;
  throw wire::Error(wire::Code::refused,
                    fmt::format("{}. That was the last of this invitation's {} attempts; get a new "
                                "one with `skep invite`",
                                paired.error().what(), invited.refusals));
}

wire::Paired RootGate::enrol(space::Engine& engine, const wire::PublicKey& invitation,
                             const wire::Pair& request) {
  const std::string key = wire::PublicKey::from_bytes(request.key.data).hex();
  client::require_plain_name("a device's name", request.name);
  space::Space& members = *engine.table().find_space(client::kMembersSpace);
  if (space::Table::find(members, key) != nullptr) {
    throw wire::Error(wire::Code::refused, "this device's key has been paired before");
  }
  auto invited =
      find_body<client::Invited>(engine.table(), client::kMembersSpace, invitation.hex()).value();
  client::Member member{.name = request.name,
                        .guest = invited.guest,
                        .inviter = invited.inviter,
                        .pilot = invited.pilot,
                        .launcher = invited.launcher};
  for (int number = 2; name_taken(engine.table(), member.name); ++number) {
    if (!request.adapt_name) {
      throw wire::BadInput(fmt::format(
          "another device is named {0}; choose another --name, or `skep revoke {0}` first",
          member.name));
    }
    member.name = fmt::format("{}-{}", request.name, number);
  }
  invited.used_by = key;
  wire::Put membership = client::put_keyed(client::kMembersSpace, key, member);
  membership.ttl = invited.term;
  wire::Put used = client::put_keyed(client::kMembersSpace, invitation.hex(), invited);
  used.ttl = client::kUsedInvitationLifetime;
  engine.apply({.changes = {std::move(membership), std::move(used)}});
  wire::log_info(fmt::format("paired with {}", member.name));
  return {member.name};
}

}  // namespace skep::node
