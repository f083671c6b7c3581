#include "wire/zmq_link.hpp"

#include <fmt/core.h>

#include <cstring>

#include "wire/resolver.hpp"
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

/// A link to a host that goes by a name. It keeps what is sent until it knows the number.
class NamedLink final : public Link {
 public:
  NamedLink(AsioLoop& loop, const Address& address, Dialer dial, Events events)
      : lookup_(look_up(
            loop, address,
            [this, dial = std::move(dial), events = std::move(events)](Expected<Address> found) {
              if (!found) return events.down(found.error().what());
              link_ = dial(found->text(), events);
              for (std::string& frame : std::exchange(early_, {})) link_->send(std::move(frame));
            })) {}

  void send(std::string frame) override {
    if (link_) return link_->send(std::move(frame));
    early_.push_back(std::move(frame));
  }

 private:
  std::unique_ptr<Link> link_;
  std::vector<std::string> early_;
  AsioLoop::Handle lookup_;
};

}  // namespace

Dialer zmq_dialer(AsioLoop& loop, const KeyPair& device, const PublicKey& server) {
  const Dialer by_number = [&loop, device, server, context = std::make_shared<zmq::context_t>()](
                               const std::string& address, Link::Events events) {
    return std::make_unique<ZmqLink>(loop, context, device, server, address, std::move(events));
  };
  return [&loop, by_number](const std::string& address,
                            Link::Events events) -> std::unique_ptr<Link> {
    if (address.starts_with(kLocalSocket) || has_numeric_host(Address::parse(address)))
      return by_number(address, std::move(events));
    return std::make_unique<NamedLink>(loop, Address::parse(address), by_number, std::move(events));
  };
}

}  // namespace skep::wire
