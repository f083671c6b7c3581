#pragma once

#include "client/grid_tuples.hpp"
#include "client/leases.hpp"
#include "client/listing.hpp"

namespace skep::client {

/// Why a key was turned away, and what to do about it.
std::string explain_device_refusal(wire::Admission admission);
std::string explain_invitation_refusal(wire::Admission admission);

/// One device's sessions with the servers of its grid.
class Grid {
 public:
  /// Gives a dialer, for this device, that accepts only the server with that key.
  using DialerFor = std::function<wire::Dialer(const wire::PublicKey& server)>;

  struct Options {
    DialerFor dialer_for;
    wire::PublicKey root_key;
    std::vector<std::string> root_addresses;
    wire::Timeout connect_timeout;
    /// Those of the root's session.
    Session::Events events;
    /// The same as `events.link`, for each further server.
    std::function<void(const std::string& server, std::string_view why)> on_other_link;
    /// Told when writes begin to wait for room on a server.
    std::function<void(std::string_view why)> on_no_room;
    /// Where the root is now, if that can change.
    std::function<std::vector<std::string>()> look_up_root;
    /// This device, if it is a server.
    std::optional<wire::ServerId> own_server;
    /// As `wire::dial_through`. Without it, only direct links are tried.
    std::function<std::unique_ptr<wire::Link>(
        const std::function<std::unique_ptr<wire::Link>(wire::Link::Events)>& outer,
        wire::ServerId target, const wire::Dialer& inner, wire::Link::Events)>
        dial_through;
    /// The further servers as last known, through which to try if the root does not answer.
    std::vector<ServerInfo> known_servers;
    std::function<void(const std::vector<ServerInfo>&)> remember_servers;
  };

  Grid(wire::Loop& loop, Options options);

  [[nodiscard]] wire::Loop& loop() const { return loop_; }
  [[nodiscard]] wire::ServerId root_id() const { return options_.root_key.server_id(); }
  /// This device's name. Empty until the root has answered once.
  [[nodiscard]] const std::string& name() { return root().welcome().device; }

  Session& root() { return at(root_id()); }
  Session& at(wire::ServerId server);
  /// A second connection, so that blobs never delay a renewal.
  Session& bulk(wire::ServerId server);
  Leases& leases(wire::ServerId server);

  /// Follows the root's directory from now on. Using a further server does that by itself.
  void watch_directory(std::function<void()> changed = {});
  /// The root, and the further servers that are known so far.
  [[nodiscard]] std::vector<wire::ServerId> servers() const;
  /// Empty if it is not in the directory.
  [[nodiscard]] std::string name_of(wire::ServerId server) const;
  [[nodiscard]] std::optional<wire::ServerId> server_named(const std::string& name) const;
  /// It has been revoked. Requests to it fail with `Code::unreachable`, but for those about blobs,
  /// which go to the root.
  [[nodiscard]] bool has_departed(wire::ServerId server) const {
    return departed_.contains(server);
  }
  /// For a session that takes no route.
  [[nodiscard]] Session::Options direct_options(wire::ServerId server);
  /// This device's own routes. Links that they change are built anew.
  void set_routes(const std::vector<Route>& routes);
  /// For when a direct link is known to work again. A route that the root has given stays.
  void stop_detour(wire::ServerId server);
  [[nodiscard]] bool has_route(wire::ServerId server) const { return routes_.contains(server); }
  /// The link in use goes through another server.
  [[nodiscard]] bool is_routed(wire::ServerId server);
  void reconnect();

  /// The servers on which writes have had to wait in the last few seconds.
  [[nodiscard]] std::vector<Blocked> blocked() const;

 private:
  struct Peer {
    std::unique_ptr<Session> control;
    std::unique_ptr<Session> bulk;
    std::unique_ptr<Leases> leases;
    std::string lack;
    wire::Instant blocked_until;

    void reconnect() const;
  };

  [[nodiscard]] Session::Options session_options(wire::ServerId server);
  void note_departure(const Departed& departed);
  void read_directory(const std::vector<ServerInfo>& servers);
  [[nodiscard]] std::vector<std::string> direct_addresses(wire::ServerId server) const;
  /// Its route if it has one, its own addresses, and last the ways through each other server.
  [[nodiscard]] std::vector<std::string> ways_to(wire::ServerId server) const;
  /// The last of `path` is the target, and the first is dialled at `address`.
  std::unique_ptr<wire::Link> dial(std::vector<wire::ServerId> path, const std::string& address,
                                   wire::Link::Events events);
  const wire::Dialer& dialer(wire::ServerId server);

  wire::Loop& loop_;
  Options options_;
  std::map<wire::ServerId, ServerInfo> directory_;
  std::map<wire::ServerId, wire::Error> departed_;
  std::string root_name_;
  std::map<wire::ServerId, std::vector<std::string>> routes_;
  std::map<wire::ServerId, wire::Dialer> dialers_;
  std::map<wire::ServerId, Peer> peers_;
  std::function<void()> directory_changed_;
  Handle directory_mirror_;
};

}  // namespace skep::client
