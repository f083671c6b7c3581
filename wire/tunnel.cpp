#include "wire/tunnel.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>

#include "wire/resolver.hpp"
#include "wire/stream.hpp"
#include "wire/zmq_link.hpp"

namespace skep::wire {
namespace {

// MessagePack never uses the first of these bytes, so no message is taken for a tunnel's frame.
constexpr std::string_view kTunnelMark = "\xc1";
const std::string kOpenFrame = "\xc1O";
const std::string kDataFrame = "\xc1T";
const std::string kCloseFrame = "\xc1X";

constexpr std::size_t kMostTunnels = 1024;
/// A live link pings far more often than this.
constexpr Duration kTunnelSilence = std::chrono::seconds(60);

class TunnelLink final : public Link {
 public:
  TunnelLink(AsioLoop& loop, const std::function<std::unique_ptr<Link>(Events)>& outer,
             ServerId target, const Dialer& inner, Events events)
      : loop_(loop),
        down_(events.down),
        door_(listen_locally(fmt::format("skep-tunnel-{}", random_number()))) {
    outer_ = outer({.message = [this](std::string_view frame) { receive(frame); },
                    .down = down_,
                    .refused =
                        [down = down_](Admission /*why*/) {
                          down("the server in between does not admit this device");
                        }});
    outer_->send(kOpenFrame + std::to_string(static_cast<std::int64_t>(target)));
    accepting_ = loop.watch(door_.descriptor(), AsioLoop::Ready::to_read, [this] { accept(); });
    inner_ = inner(std::string(kLocalSocket) + door_.path(), std::move(events));
  }

  ~TunnelLink() override { outer_->send(kCloseFrame); }

  void send(std::string frame) override { inner_->send(std::move(frame)); }

 private:
  void accept() {
    std::optional<File> socket = accept_own(door_);
    if (!socket) return;
    accepting_ = nullptr;
    stream_.emplace(loop_, std::move(*socket),
                    Stream::Events{[this](std::string_view bytes) {
                                     outer_->send(kDataFrame + std::string(bytes));
                                   },
                                   [] {}});
    stream_->write(std::exchange(early_, {}));
  }

  void receive(std::string_view frame) {
    if (frame.starts_with(kDataFrame)) {
      frame.remove_prefix(kDataFrame.size());
      if (!stream_) early_ += frame;
      if (!stream_ || stream_->write(frame)) return;
    }
    // The inner link may still have a refusal to read, which says more.
    farewell_.start(std::chrono::milliseconds(50),
                    [down = down_] { down("the server in between cannot reach it"); });
  }

  AsioLoop& loop_;
  std::function<void(std::string_view)> down_;
  File door_;
  AsioLoop::Handle accepting_;
  std::unique_ptr<Link> outer_;
  std::optional<Stream> stream_;
  std::string early_;
  Timer farewell_{loop_};
  std::unique_ptr<Link> inner_;
};

class TunnelListener final : public Listener {
 public:
  TunnelListener(AsioLoop& loop, std::unique_ptr<Listener> listener, Forwarding forwarding)
      : loop_(loop), listener_(std::move(listener)), forwarding_(std::move(forwarding)) {}

  void start(Events events) override {
    events.message = [this, pass_on = std::move(events.message)](
                         const Peer& peer, const PublicKey& key, std::string_view frame) {
      frame.starts_with(kTunnelMark) ? receive(peer, key, frame) : pass_on(peer, key, frame);
    };
    events.overrun = [this, pass_on = std::move(events.overrun)](const Peer& peer) {
      tunnels_.contains(peer) ? close(peer) : pass_on(peer);
    };
    listener_->start(std::move(events));
  }

  bool send(const Peer& peer, std::string frame) override {
    return listener_->send(peer, std::move(frame));
  }
  [[nodiscard]] std::string sender_address() const override { return listener_->sender_address(); }

 private:
  struct Tunnel {
    explicit Tunnel(Loop& loop) : silence(loop) {}
    std::optional<Stream> stream;
    /// What came while the target was being looked up.
    std::string early;
    Timer silence;
    AsioLoop::Handle lookup;
  };

  void receive(const Peer& peer, const PublicKey& key, std::string_view frame) {
    const std::string_view payload = frame.substr(std::min(frame.size(), kDataFrame.size()));
    const auto known = tunnels_.find(peer);
    if (known == tunnels_.end())
      return frame.starts_with(kOpenFrame) ? open(peer, key, payload) : close(peer);
    Tunnel& tunnel = known->second;
    tunnel.silence.start(kTunnelSilence, [this, peer] { close(peer); });
    const bool flows =
        frame.starts_with(kDataFrame) &&
        (tunnel.stream ? tunnel.stream->write(payload) : (tunnel.early += payload).size() < 4096);
    if (!flows) close(peer);
  }

  void open(const Peer& peer, const PublicKey& key, std::string_view digits) {
    std::int64_t target = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), target);
    const std::optional<Address> address = forwarding_(key, ServerId{target});
    if (!address || tunnels_.size() == kMostTunnels) return close(peer);
    Tunnel& tunnel = tunnels_.try_emplace(peer, loop_).first->second;
    tunnel.silence.start(kTunnelSilence, [this, peer] { close(peer); });
    const auto connected = [this, peer, &tunnel](Expected<Address> number) {
      auto socket = attempt([&] { return connect_tcp(*number); });
      if (!socket) return close(peer);
      const auto received = [this, peer](std::string_view bytes) {
        if (!listener_->send(peer, kDataFrame + std::string(bytes))) close(peer);
      };
      tunnel.stream.emplace(loop_, std::move(*socket),
                            Stream::Events{received, [this, peer] { close(peer); }});
      tunnel.stream->write(std::exchange(tunnel.early, {}));
    };
    tunnel.lookup = look_up(loop_, *address, connected);
  }

  void close(Peer peer) {
    tunnels_.erase(peer);
    listener_->send(peer, kCloseFrame);
  }

  AsioLoop& loop_;
  std::unique_ptr<Listener> listener_;
  Forwarding forwarding_;
  std::map<Peer, Tunnel> tunnels_;
};

}  // namespace

std::unique_ptr<Link> dial_through(AsioLoop& loop,
                                   const std::function<std::unique_ptr<Link>(Link::Events)>& outer,
                                   ServerId target, const Dialer& inner, Link::Events events) {
  return std::make_unique<TunnelLink>(loop, outer, target, inner, std::move(events));
}

std::unique_ptr<Listener> with_tunnels(AsioLoop& loop, std::unique_ptr<Listener> listener,
                                       Forwarding forwarding) {
  return std::make_unique<TunnelListener>(loop, std::move(listener), std::move(forwarding));
}

}  // namespace skep::wire
