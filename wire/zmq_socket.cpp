#include "wire/zmq_socket.hpp"

#include "wire/limits.hpp"

namespace skep::wire {
namespace {

/// Messages handled in one turn of the loop, so that a flood leaves room for timers and commits.
constexpr int kMessagesPerTurn = 256;
/// What CURVE adds to a message, and some to spare.
constexpr std::size_t kCurveOverhead = 256;

/// A large frame is handed over instead of being copied.
zmq::message_t frame_of(std::string data, std::shared_ptr<void> escort) {
  constexpr std::size_t kWorthHandingOver = 16 << 10;
  if (data.size() < kWorthHandingOver && !escort) return zmq::message_t(data);
  using Owner = std::pair<std::string, std::shared_ptr<void>>;
  auto* owner = new Owner(std::move(data), std::move(escort));
  return {owner->first.data(), owner->first.size(),
          [](void* /*data*/, void* hint) { delete static_cast<Owner*>(hint); }, owner};
}

/// Repeats a call that a signal interrupted.
auto uninterrupted(const auto& call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

}  // namespace

ZmqSocket::ZmqSocket(AsioLoop& loop, zmq::context_t& context, zmq::socket_type type)
    : loop_(loop), socket_(context, type) {
  socket_.set(zmq::sockopt::linger, 0);
}

void ZmqSocket::set_key(int option, std::span<const std::uint8_t, 32> key) {
  if (zmq_setsockopt(socket_.handle(), option, key.data(), key.size()) != 0) {
    throw Error(Code::failed, "this ZeroMQ library was built without CURVE encryption");
  }
}

void ZmqSocket::set_tcp_options() {
  socket_.set(zmq::sockopt::maxmsgsize, std::int64_t{limits::kMessageBytes + kCurveOverhead});
  socket_.set(zmq::sockopt::handshake_ivl, 10'000);
  socket_.set(zmq::sockopt::tcp_keepalive, 1);
  socket_.set(zmq::sockopt::tcp_keepalive_idle, 60);
  socket_.set(zmq::sockopt::tcp_keepalive_intvl, 10);
}

void ZmqSocket::receive(Receiver receiver) {
  receiver_ = std::move(receiver);
  watch_ =
      loop_.watch(socket_.get(zmq::sockopt::fd), AsioLoop::Ready::to_read, [this] { drain(); });
  drain_soon();
}

bool ZmqSocket::send(std::span<const std::string_view> envelope, std::string payload,
                     std::shared_ptr<void> escort) {
  drain_soon();  // Sending can swallow the descriptor's signal that something has arrived.
  const auto queue = [this](zmq::message_t frame, zmq::send_flags more) {
    return uninterrupted([&] { return socket_.send(frame, zmq::send_flags::dontwait | more); })
        .has_value();
  };
  try {
    for (const std::string_view frame : envelope) {
      if (!queue(zmq::message_t(frame), zmq::send_flags::sndmore)) return false;
    }
    return queue(frame_of(std::move(payload), std::move(escort)), zmq::send_flags::none);
  } catch (const zmq::error_t& error) {
    if (error.num() != EHOSTUNREACH) throw;
    return false;
  }
}

void ZmqSocket::drain() {
  const Receiver receiver = receiver_;
  bool alive = false;
  auto note_alive = lifetime_.bind([&] { alive = true; });
  for (int handled = 0; handled < kMessagesPerTurn; ++handled) {
    Frames frames;
    do {
      const auto next = [&] { return socket_.recv(frames.back(), zmq::recv_flags::dontwait); };
      frames.emplace_back();
      if (!uninterrupted(next)) return;
    } while (frames.back().more());
    receiver(frames);
    alive = false;
    note_alive();
    if (!alive) return;
  }
  drain_soon();
}

void ZmqSocket::drain_soon() {
  if (std::exchange(drain_posted_, true)) return;
  loop_.post(lifetime_.bind([this] {
    drain_posted_ = false;
    drain();
  }));
}

}  // namespace skep::wire
