#pragma once

#include "space/blob_reader.hpp"
#include "space/blob_service.hpp"
#include "space/gate.hpp"
#include "space/sessions.hpp"

namespace skep::space {

/// Puts an engine on the network. It admits devices, makes retries safe, and sends no reply before
/// everything that led to it is committed. Requests that arrive together share one commit.
class Server {
 public:
  struct Parts {
    wire::ServerId id{};
    /// Null keeps nothing.
    Store* store = nullptr;
    BlobStore* blobs = nullptr;
    Gate* gate = nullptr;
    /// Writes are refused while the tuples hold more than this.
    std::size_t memory = SIZE_MAX;
    IsCold is_cold = nullptr;
  };

  /// Loads the store. The parts must outlive the server.
  Server(wire::Loop& loop, const Parts& parts);
  ~Server();

  void listen(std::unique_ptr<wire::Listener> listener);
  /// Applies a batch of the server's own, and commits it.
  void apply(wire::Batch batch);
  /// For reading only.
  Table& table() { return engine_.table(); }

 private:
  /// A connection that has said hello.
  struct Connection {
    wire::Listener* listener = nullptr;
    wire::Listener::Peer peer;
    wire::PublicKey key;
    Pass pass;
    wire::SessionId session{};
    /// It has only an older protocol.
    bool outdated = false;
    wire::Instant heard;
    /// Requests that are being worked on off the loop.
    std::set<wire::RequestId> busy;
  };
  struct Outgoing {
    wire::Listener* listener = nullptr;
    wire::Listener::Peer peer;
    std::string frame;
    /// The claim that this reply grants, to be released if nobody is there to take it.
    wire::ClaimId claim{};
    wire::SessionId session{};
  };

  // Requests, in server_requests.cpp.
  void receive(wire::Listener& listener, const wire::Listener::Peer& peer,
               const wire::PublicKey& key, std::string_view frame);
  void greet(Connection connection, const wire::Hello& hello);
  void dispatch(Connection& from, wire::Request request);
  bool replay(Ticket ticket);
  void require_room_for(Ticket ticket);
  /// Why the batch cannot be taken now, if it cannot.
  std::string lack_of_room(const wire::Batch& batch);
  wire::ReplyBody write(Ticket ticket, wire::Batch batch);
  void offer(Connection& from, Ticket ticket, const wire::Upload& upload);
  void read(Connection& from, Ticket ticket, const wire::BlobRead& request);
  /// Gives the way to answer a request that has to wait for the disk.
  template <class Reply>
  wire::Done<Reply> answer_later(Connection& from, Ticket ticket);
  /// Writes or removes a tuple of `kBlobNewsSpace`.
  template <class Body>
  void tell_caches(const std::string& key, const Body& body, bool holds = true);
  wire::Pong pong(const Connection& from, const wire::Ping& ping);

  /// Moves the engine's time on by as long as this process has really been running.
  void catch_up();
  void reply(Ticket ticket, wire::ReplyBody body);
  void send(wire::Listener& listener, const wire::Listener::Peer& peer, const wire::Reply& reply);
  Connection* find(wire::Listener& listener, const wire::Listener::Peer& peer);
  void detach(wire::SessionId session);
  void review_passes();
  void collect_answers();
  void flush_soon();
  void flush();
  bool commit();
  void tick();
  void set_alarm();

  wire::Loop& loop_;
  Parts parts_;
  Journal journal_;
  Engine engine_;
  Sessions sessions_;
  BlobService blobs_;
  BlobReader reader_;

  wire::Instant now_;
  wire::Instant loop_time_;
  wire::Instant alarm_rings_;
  wire::Instant last_commit_;
  wire::Instant next_housekeeping_;
  wire::Instant next_upkeep_;
  std::int64_t gate_revision_ = 0;
  bool flush_posted_ = false;
  bool store_failing_ = false;

  std::vector<std::unique_ptr<wire::Listener>> listeners_;
  std::map<wire::SessionId, Connection> connections_;
  std::map<std::pair<wire::Listener*, wire::Listener::Peer>, wire::SessionId> peers_;
  std::vector<Outgoing> outbox_;
  wire::Timer alarm_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::space
