// A server's end of ZeroMQ links.

#include <fmt/core.h>

#include <deque>

#include "wire/backlog.hpp"
#include "wire/limits.hpp"
#include "wire/resolver.hpp"
#include "wire/zmq_link.hpp"
#include "wire/zmq_socket.hpp"

namespace skep::wire {
namespace {

/// After handling messages for this long, the loop is left to commit and reply.
constexpr Duration kLongestTurn = std::chrono::milliseconds(5);
/// Messages of one connection that ZeroMQ holds, uncounted, while the loop is busy.
constexpr int kMostUnread = 64;
/// A peer that takes nothing for this long is dropped, with all that waits for it.
constexpr int kLongestStallMillis = 60'000;

/// ZeroMQ binds only to numbers and interfaces, so a name is looked up first.
Address numeric(const Address& address) {
  auto found = attempt([&] { return look_up(address); });
  return found ? *found : address;
}

class ZmqListener final : public Listener {
 public:
  ZmqListener(AsioLoop& loop, const KeyPair& server, Address& address)
      : loop_(loop),
        zap_(loop, context_, zmq::socket_type::rep),
        router_(loop, context_, zmq::socket_type::router) {
    // Without a handler bound first, CURVE admits anyone who knows the server's key.
    zap_->bind("inproc://zeromq.zap.01");
    router_.set_tcp_options();
    router_.set_key(ZMQ_CURVE_SECRETKEY, server.secret);
    router_->set(zmq::sockopt::curve_server, true);
    router_->set(zmq::sockopt::zap_domain, "skep");
    router_->set(zmq::sockopt::router_mandatory, true);
    router_->set(zmq::sockopt::sndhwm, static_cast<int>(2 * limits::kOpenRequests));
    router_->set(zmq::sockopt::rcvhwm, kMostUnread);
    router_->set(zmq::sockopt::tcp_maxrt, kLongestStallMillis);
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
      if (frames.size() == 2) take(frames[0].to_string(), std::move(frames[1]));
    });
  }

  bool send(const Peer& peer, std::string frame) override {
    const std::string_view name = peer;
    std::shared_ptr<void> counted = outgoing_.admit(
        peer, PublicKey::from_bytes(name.substr(0, sizeof(PublicKey))), frame.size());
    return counted && router_.send(std::array{name.substr(sizeof(PublicKey))}, std::move(frame),
                                   std::move(counted));
  }

  [[nodiscard]] std::string sender_address() const override {
    const char* address = zmq_msg_gets(current_->handle(), "Peer-Address");
    return address != nullptr ? address : "";
  }

 private:
  struct Arrival {
    zmq::message_t frame;
    std::shared_ptr<void> counted;
  };

  /// What one connection has sent that is yet to be handled.
  struct Line {
    PublicKey key;
    std::deque<Arrival> arrivals;
    /// What followed them was dropped.
    bool overrun = false;
  };
  using Lines = std::map<Peer, Line>;

  /// Messages are taken from ZeroMQ as they come, because it would keep them however large they
  /// are.
  void take(const std::string& routing_id, zmq::message_t frame) {
    // The key is on the payload frame only. A client may choose its own routing id, so the key is
    // part of the peer's name: nobody can speak into another device's session.
    const auto key = PublicKey::from_hex(frame.gets("User-Id"));
    const auto [place, fresh] =
        lines_.try_emplace(std::string(bytes_of(std::span(key.bytes))) + routing_id);
    Line& line = place->second;
    line.key = key;
    if (fresh) turns_.push_back(place);
    std::shared_ptr<void> counted =
        line.overrun ? nullptr : incoming_.admit(place->first, key, frame.size());
    line.overrun = !counted;
    if (counted) line.arrivals.push_back({std::move(frame), std::move(counted)});
    serve_soon();
  }

  void serve_soon() {
    if (turns_.empty() || std::exchange(serve_posted_, true)) return;
    loop_.post(lifetime_.bind([this] {
      serve_posted_ = false;
      for (const Instant end = loop_.now() + kLongestTurn; !turns_.empty() && loop_.now() < end;)
        serve_one();
      serve_soon();
    }));
  }

  /// Connections take turns, so one with a long line delays another by only one message.
  void serve_one() {
    const auto place = turns_.front();
    turns_.pop_front();
    auto& [peer, line] = *place;
    if (line.arrivals.empty()) {
      line.overrun = false;
      events_.overrun(peer);
    } else {
      current_ = &line.arrivals.front().frame;
      events_.message(peer, line.key, current_->to_string_view());
      line.arrivals.pop_front();
    }
    line.arrivals.empty() && !line.overrun ? static_cast<void>(lines_.erase(place))
                                           : turns_.push_back(place);
  }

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

  AsioLoop& loop_;
  zmq::context_t context_;
  ZmqSocket zap_;
  ZmqSocket router_;
  const zmq::message_t* current_ = nullptr;
  Events events_;
  Backlog incoming_;
  Backlog outgoing_;
  Lines lines_;
  std::deque<Lines::iterator> turns_;
  bool serve_posted_ = false;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Listener> zmq_listener(AsioLoop& loop, const KeyPair& server, Address& address) {
  return std::make_unique<ZmqListener>(loop, server, address);
}

}  // namespace skep::wire
