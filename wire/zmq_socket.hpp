#pragma once

// What the dialling and listening ends of ZeroMQ links share. Private to this folder.

#include <zmq.hpp>

#include "wire/asio_loop.hpp"
#include "wire/link.hpp"

namespace skep::wire {

/// ZAP's status codes are all that a server can tell a key that it turns away.
inline constexpr int kZapUnknown = 400;
inline constexpr int kZapSpent = 500;

/// A socket whose messages arrive on a loop.
class ZmqSocket {
 public:
  using Frames = std::vector<zmq::message_t>;
  /// It may destroy the socket.
  using Receiver = std::function<void(Frames&)>;

  ZmqSocket(AsioLoop& loop, zmq::context_t& context, zmq::socket_type type);

  /// For options, binding and connecting.
  zmq::socket_t* operator->() { return &socket_; }
  void set_key(int option, std::span<const std::uint8_t, 32> key);
  /// Bounds messages, and notices a peer that vanished without a word.
  void set_tcp_options();

  void receive(Receiver receiver);
  /// Queues one message, whose last frame is `payload`. False if the peer is gone or its queue is
  /// full. `escort` is dropped, on any thread, once the payload has left the queue.
  bool send(std::span<const std::string_view> envelope, std::string payload,
            std::shared_ptr<void> escort = nullptr);

 private:
  void drain();
  void drain_soon();

  AsioLoop& loop_;
  zmq::socket_t socket_;
  Receiver receiver_;
  AsioLoop::Handle watch_;
  bool drain_posted_ = false;
  Lifetime lifetime_;
};

}  // namespace skep::wire
