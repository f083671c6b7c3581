#pragma once

// The tuples in which the root keeps track of the grid.

#include <algorithm>

#include "client/condition.hpp"
#include "client/costs.hpp"
#include "client/shapes.hpp"
#include "client/topology.hpp"

namespace skep::client {

/// `Member` and `Invited`, each under its public key in hexadecimal. web/credentials.hpp has the
/// keys of phones.
inline const std::string kMembersSpace = "skep.members";
/// `ServerInfo` or `Departed`, under the server's key.
inline const std::string kServersSpace = "skep.servers";
/// `Presence`, under the device's name.
inline const std::string kPresenceSpace = "skep.presence";
/// The `Presence` with which each device last started. It lasts while the device is away.
inline const std::string kProfilesSpace = "skep.profiles";

struct Member {
  SKEP_TYPE(member)
  /// Unique among the members that are not revoked.
  std::string name;
  bool revoked = false;
  /// It only lends its processor.
  bool guest = false;
  /// The name of the device that invited it, along with which it is revoked.
  std::string inviter;
  /// It has a token for the HTTP API instead of a key, and may or may not post commands.
  bool phone = false;
  bool commands = false;
  /// It can only do the tasks that it is given. A launcher can also invite and revoke pilots.
  bool pilot = false;
  bool launcher = false;
  SKEP_FIELDS(name, revoked, guest, inviter, phone, commands, pilot, launcher)
};

/// An invitation, as the root knows it. It expires with its tuple.
struct Invited {
  SKEP_TYPE(invited)
  /// The key of the device that used it, if one has.
  std::string used_by;
  /// What it makes of that device. A membership with a term expires with its tuple.
  bool guest = false;
  std::optional<wire::Duration> term;
  std::string inviter;
  bool commands = false;
  /// Requests to pair that have been refused.
  std::int64_t refusals = 0;
  bool pilot = false;
  bool launcher = false;
  SKEP_FIELDS(used_by, guest, term, inviter, commands, refusals, pilot, launcher)
};

/// A used invitation is remembered this long, to tell whoever tries it again why it fails.
inline constexpr wire::Duration kUsedInvitationLifetime = std::chrono::days(30);

struct ServerInfo {
  SKEP_TYPE(server)
  std::string name;
  std::string key;
  std::vector<std::string> addresses;
  SKEP_FIELDS(name, key, addresses)
};

/// Stands in the directory for a server that has been revoked. What it held is the root's now, or
/// is lost. Blobs still name it, since their references may lie within other blobs.
struct Departed {
  SKEP_TYPE(departed)
  wire::ServerId server{};
  std::string name;
  SKEP_FIELDS(server, name)
};

enum class Role { client, executer, composer, space, coordinator };

constexpr auto names(Role /*tag*/) {
  return std::to_array<std::string_view>(
      {"client", "executer", "composer", "space", "coordinator"});
}

/// Tells a user's program from others that have the same kinds.
struct Build {
  std::string name;
  /// When its file was written, in seconds since 1970.
  std::int64_t made = 0;
  SKEP_FIELDS(name, made)
};

/// What a device can run.
struct Abilities {
  std::int64_t slots = 0;
  /// Bytes, for all of its tasks together.
  std::int64_t memory = 0;
  std::string arch;
  /// Each kind that it has, with the version of that kind's tasks.
  std::map<std::string, std::int64_t> kinds;
  /// For each of those that is a user's.
  std::map<std::string, Build> builds;
  SKEP_FIELDS(slots, memory, arch, kinds, builds)
};

/// A device has a write that waits, because a server has no room for it.
struct Blocked {
  wire::ServerId server{};
  std::string why;
  SKEP_FIELDS(server, why)
};

/// A running device's report on itself. It is fleeting, and expires soon after the device goes.
struct Presence {
  SKEP_TYPE(presence)
  std::string name;
  std::string release;
  std::vector<Role> roles;
  Abilities abilities;
  /// The server whose blobs it reads in place, if it is one.
  std::optional<wire::ServerId> server;
  /// Slots in use.
  std::int64_t busy = 0;
  bool guest = false;
  bool pilot = false;
  /// Its score is low, so it executes only while no stronger device does.
  bool weak = false;
  /// What new jobs may put on it.
  bool hosts_work = false;
  bool hosts_results = false;
  Condition condition;
  /// Its session with the root, which tells two processes with one key apart.
  wire::SessionId instance{};
  Performance performance;
  Whereabouts whereabouts;
  /// Empty until the root has said.
  std::string cluster;
  /// How many tasks it is computing, by their job's id.
  std::map<std::string, std::int64_t> running;
  std::vector<Blocked> blocked;
  SKEP_FIELDS(name, release, roles, abilities, server, busy, guest, pilot, weak, hosts_work,
              hosts_results, condition, instance, performance, whereabouts, cluster, running,
              blocked)

  [[nodiscard]] bool has(Role role) const { return std::ranges::count(roles, role) > 0; }
  /// It claims no part in running the grid.
  [[nodiscard]] bool only_executes() const {
    const auto humble = [](Role role) { return role == Role::client || role == Role::executer; };
    return std::ranges::all_of(roles, humble) && !server && !hosts_work && !hosts_results &&
           cluster.empty();
  }
};

}  // namespace skep::client
