#pragma once

// Blocking access to a grid, for Skep's own programs and for the library in library/.

#include <span>

#include "client/condition.hpp"
#include "client/job.hpp"
#include "client/space.hpp"
#include "client/topology.hpp"

namespace skep::client {

inline constexpr wire::Duration kInvitationLifetime = std::chrono::minutes(10);

struct Device {
  std::string name;
  bool online = false;
  bool root = false;
  bool guest = false;
  /// It can only do the tasks that it is given, or launch such devices.
  bool pilot = false;
  /// A browser or a script, which uses the HTTP API. It is never online.
  bool phone = false;
  /// Of "client", "executer", "composer", "space" and "coordinator".
  std::vector<std::string> roles;
  /// Of a device that is offline, these are as it last started.
  std::int64_t slots = 0;
  std::int64_t busy = 0;
  std::int64_t memory = 0;
  std::string arch;
  std::string release;
  /// It runs commands or, if it is a phone, may post them.
  bool allows_commands = false;
  /// Those that it can run.
  std::vector<std::string> kinds;
  Condition condition;
  /// It runs `skep serve`.
  bool server = false;
  Whereabouts whereabouts;
  /// Empty while the grid has only one server.
  std::string cluster;
  /// How many tasks of each job it was running, a few seconds ago at most.
  std::map<std::string, std::int64_t> running;
};

struct InviteOptions {
  /// How long the code works.
  wire::Duration ttl = kInvitationLifetime;
  /// How long the membership lasts, in the root's running time. Absent is until it is revoked.
  std::optional<wire::Duration> term;
  /// The device can only lend its processor, to jobs that allow guests.
  bool guest = false;
  /// In place of those that the root knows itself by.
  std::vector<std::string> addresses;
  /// The device can only do the tasks that it is given. A launcher can also invite and revoke
  /// pilots.
  bool pilot = false;
  bool launcher = false;
};

struct RevokeOptions {
  /// The devices that it invited stay, but for guests and pilots.
  bool keep_invited = false;
  /// Go on even if jobs cannot be moved off it, and are lost.
  bool force = false;
};

struct Revoked {
  /// The names of those that went with it.
  std::vector<std::string> invited;
  /// The ids of the jobs that it held.
  std::vector<std::string> moved;
  std::vector<std::string> lost;
};

struct ConnectOptions {
  /// The device's folder. Empty is $SKEP_HOME, or its default.
  std::string home;
  /// Bounds the first contact. After that, calls wait for as long as the grid is away.
  wire::Duration timeout = std::chrono::seconds(10);
  /// Told why the link is down, and with "" that it is back. It runs on the library's thread or on
  /// any that waits in a call, so it must neither block nor use the client.
  std::function<void(std::string_view why)> on_link;
  /// Told in the same way when a call begins to wait for room on a server.
  std::function<void(std::string_view why)> on_no_room;
};

/// A connection to the grid that this device is paired with. Copies share it, and it lasts as long
/// as any of them or of their spaces, claims and jobs. Calls block, throw `wire::Error`, and may
/// come from any number of threads.
class Client {
 public:
  /// Throws `Code::unreachable` or `Code::refused`.
  static Client connect(const ConnectOptions& options = {});
  /// For a grid that is assembled by other means, such as a private or a simulated one.
  explicit Client(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  /// Makes the space if it is not there.
  [[nodiscard]] Space space(const std::string& name = "default") const;

  /// Uploads a file. The blob stays for an hour, and for as long as a tuple refers to it.
  [[nodiscard]] wire::BlobRef put_blob(const std::string& path) const;
  [[nodiscard]] wire::BlobRef put_blob(const wire::Content& content) const;
  /// The file appears whole or not at all.
  void get_blob(const wire::BlobRef& blob, const std::string& path) const;

  /// The content is there only until the visitor returns.
  using ContentVisitor = std::function<void(std::size_t index, const wire::Content& content)>;
  /// Visits the data of each piece, in order, fetching a few ahead.
  void read(std::span<const wire::Piece> pieces, const ContentVisitor& visit,
            const Posting::Progress& progress = {}) const;

  /// Starts a job. Without an id, it gets a short new one.
  [[nodiscard]] Posting prepare(const std::string& id = {}, const Terms& terms = {}) const;
  /// Throws `wire::BadInput` if there is no such job.
  [[nodiscard]] Job job(const std::string& id) const;
  /// Newest first.
  [[nodiscard]] std::vector<JobStatus> jobs() const;
  /// Why no device that is online could run such a job now. Empty if one could.
  [[nodiscard]] std::string why_no_executer(const std::string& kind, const Needs& needs) const;

  /// This device's name in the grid.
  [[nodiscard]] std::string name() const;
  /// The root first, then by name.
  [[nodiscard]] std::vector<Device> devices() const;
  /// Throws `wire::BadInput` unless each is a device that a job could be confined to.
  void require_devices(const std::vector<std::string>& names) const;
  /// As the root last published it. It is empty while there is only one server.
  [[nodiscard]] Topology topology() const;
  /// A code that pairs one device.
  [[nodiscard]] std::string invite(const InviteOptions& options = {}) const;
  /// Cuts a device off for good, with those that it invited and theirs, but for this one. The jobs
  /// that a server holds move to the root first. If they cannot, it throws and revokes nobody.
  Revoked revoke(const std::string& name, const RevokeOptions& options = {}) const;

  /// From any thread: a call that is blocked, or else the next, throws `Code::interrupted`.
  void interrupt() const;

 private:
  friend Connection& connection_of(const Client& client);

  std::shared_ptr<Connection> connection_;
};

/// Throws `wire::BadInput` unless `name` is 1 to 64 letters, digits, dots, dashes and underscores,
/// starting with a letter or digit. `what` starts the message: "a job's id".
void require_plain_name(std::string_view what, const std::string& name);

}  // namespace skep::client
