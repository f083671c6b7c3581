#include "wire/zmq_link.hpp"

#include <fmt/core.h>
#include <netdb.h>

#include <cstring>

#include "wire/limits.hpp"
#include "wire/zmq_socket.hpp"

namespace skep::wire {
namespace {

class ZmqLink final : public Link {
 public:
  ZmqLink(AsioLoop& loop, std::shared_ptr<zmq::context_t> context, const KeyPair& device,
          const PublicKey& server, const std::string& address, Events events)
      : context_(std::move(context)),
        events_(std::move(events)),
        monitor_(loop, *context_, zmq::socket_type::pair),
        socket_(loop, *context_, zmq::socket_type::dealer) {
    socket_.set_tcp_options();
    socket_.set_key(ZMQ_CURVE_SERVERKEY, server.bytes);
    socket_.set_key(ZMQ_CURVE_PUBLICKEY, device.key.bytes);
    socket_.set_key(ZMQ_CURVE_SECRETKEY, device.secret);
    const bool local = address.starts_with(kLocalSocket);
    socket_->set(zmq::sockopt::ipv6, !local && Address::parse(address).is_ipv6());
    socket_->set(zmq::sockopt::sndhwm, 0);  // The session bounds what is in flight.
    socket_->set(zmq::sockopt::linger, kFarewellMillis);

    // A socket never says that it was refused or cut off. Its monitor does.
    const std::string endpoint = fmt::format("inproc://monitor-{}", random_number());
    zmq_socket_monitor(socket_->handle(), endpoint.c_str(),
                       ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED |
                           ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
    monitor_->connect(endpoint);
    monitor_.receive([this](ZmqSocket::Frames& frames) { on_monitor(frames.front()); });
    socket_->connect(local ? address : "tcp://" + Address::parse(address).text());
    socket_.receive([deliver = events_.message](ZmqSocket::Frames& frames) {
      deliver(frames.back().to_string_view());
    });
  }

  ~ZmqLink() override {
    // With no reader left, the next event would block ZeroMQ's I/O thread.
    zmq_socket_monitor(socket_->handle(), nullptr, 0);
    if (!established_) zmq_setsockopt(socket_->handle(), ZMQ_LINGER, &kNoLinger, sizeof kNoLinger);
  }

  void send(std::string frame) override { socket_.send({}, std::move(frame)); }

 private:
  /// How long a closed link still tries to deliver its last words.
  static constexpr int kFarewellMillis = 100;
  static constexpr int kNoLinger = 0;

  void on_monitor(const zmq::message_t& frame) {
    std::uint16_t event = 0;
    std::uint32_t value = 0;
    std::memcpy(&event, frame.data(), sizeof event);
    std::memcpy(&value, frame.data<char>() + sizeof event, sizeof value);
    const bool was_established =
        std::exchange(established_, event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
    const Events tell = events_;  // Telling may destroy this link.
    if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
      tell.refused(value == kZapSpent ? Admission::spent : Admission::unknown);
    } else if (event == ZMQ_EVENT_DISCONNECTED) {
      tell.down(was_established ? "the connection was closed"
                                : "something answers there, but it is not this grid's server");
    } else if (event == ZMQ_EVENT_CONNECT_RETRIED) {
      tell.down("nothing accepts connections there");
    }
  }

  std::shared_ptr<zmq::context_t> context_;
  Events events_;
  ZmqSocket monitor_;
  ZmqSocket socket_;
  bool established_ = false;
};

/// ZeroMQ binds only to numbers and interfaces, so a name is looked up first.
Address numeric(const Address& address) {
  const addrinfo hints{.ai_family = address.is_ipv6() ? AF_INET6 : AF_INET};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), nullptr, &hints, &found) != 0) return address;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(found->ai_addr, found->ai_addrlen, host.data(), host.size(), nullptr, 0,
              NI_NUMERICHOST);
  return {host.data(), address.port};
}

class ZmqListener final : public Listener {
 public:
  ZmqListener(AsioLoop& loop, const KeyPair& server, Address& address)
      : zap_(loop, context_, zmq::socket_type::rep),
        router_(loop, context_, zmq::socket_type::router) {
    // Without a handler bound first, CURVE admits anyone who knows the server's key.
    zap_->bind("inproc://zeromq.zap.01");
    router_.set_tcp_options();
    router_.set_key(ZMQ_CURVE_SECRETKEY, server.secret);
    router_->set(zmq::sockopt::curve_server, true);
    router_->set(zmq::sockopt::zap_domain, "skep");
    router_->set(zmq::sockopt::router_mandatory, true);
    router_->set(zmq::sockopt::sndhwm, static_cast<int>(2 * limits::kOpenRequests));
    router_->set(zmq::sockopt::rcvhwm, 256);
    router_->set(zmq::sockopt::ipv6, address.is_ipv6());
    try {
      router_->bind("tcp://" + numeric(address).text());
    } catch (const zmq::error_t& error) {
      throw Error(Code::failed,
                  fmt::format("cannot listen on {}: {}; choose another address with --listen",
                              address.text(), error.what()));
    }
    const std::string bound = router_->get(zmq::sockopt::last_endpoint);
    address.port = std::stoi(bound.substr(bound.rfind(':') + 1));
  }

  void start(Events events) override {
    events_ = std::move(events);
    zap_.receive([this](ZmqSocket::Frames& frames) { authenticate(frames); });
    router_.receive([this](ZmqSocket::Frames& frames) {
      if (frames.size() != 2) return;
      // The key is on the payload frame only. A client may choose its own routing id, so the key
      // is part of the peer's name: nobody can speak into another device's session.
      const auto key = PublicKey::from_hex(frames[1].gets("User-Id"));
      current_ = &frames[1];
      events_.message(std::string(bytes_of(std::span(key.bytes))) + frames[0].to_string(), key,
                      frames[1].to_string_view());
    });
  }

  bool send(const Peer& peer, std::string frame) override {
    const std::string_view routing_id = std::string_view(peer).substr(sizeof(PublicKey));
    return router_.send(std::array{routing_id}, std::move(frame));
  }

  [[nodiscard]] std::string sender_address() const override {
    const char* address = zmq_msg_gets(current_->handle(), "Peer-Address");
    return address != nullptr ? address : "";
  }

 private:
  /// The frames are: version, request id, domain, address, routing id, mechanism, key.
  void authenticate(const ZmqSocket::Frames& frames) {
    const auto key = PublicKey::from_bytes(frames.at(6).to_string_view());
    const Admission admission = events_.admit(key);
    const std::string status = std::to_string(admission == Admission::admitted ? 200
                                              : admission == Admission::spent  ? kZapSpent
                                                                               : kZapUnknown);
    const std::string user = key.hex();
    zap_.send(
        std::to_array<std::string_view>({"1.0", frames[1].to_string_view(), status, "", user}), "");
  }

  zmq::context_t context_;
  ZmqSocket zap_;
  ZmqSocket router_;
  const zmq::message_t* current_ = nullptr;
  Events events_;
};

}  // namespace

Dialer zmq_dialer(AsioLoop& loop, const KeyPair& device, const PublicKey& server) {
  return [&loop, device, server, context = std::make_shared<zmq::context_t>()](
             const std::string& address, Link::Events events) {
    return std::make_unique<ZmqLink>(loop, context, device, server, address, std::move(events));
  };
}

std::unique_ptr<Listener> zmq_listener(AsioLoop& loop, const KeyPair& server, Address& address) {
  return std::make_unique<ZmqListener>(loop, server, address);
}

}  // namespace skep::wire
