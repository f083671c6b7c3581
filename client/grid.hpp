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
    /// Where the root is now, if that can change.
    std::function<std::vector<std::string>()> look_up_root;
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
  /// To the furthest server that is in use.
  [[nodiscard]] wire::Duration round_trip() const;
  void reconnect();

 private:
  struct Peer {
    std::unique_ptr<Session> control;
    std::unique_ptr<Session> bulk;
    std::unique_ptr<Leases> leases;

    void reconnect() const;
  };

  [[nodiscard]] Session::Options session_options(wire::ServerId server);
  void read_directory(const Entries& entries);

  wire::Loop& loop_;
  Options options_;
  std::map<wire::ServerId, ServerInfo> directory_;
  std::map<wire::ServerId, Peer> peers_;
  std::function<void()> directory_changed_;
  Handle directory_mirror_;
};

}  // namespace skep::client
