#pragma once

#include <atomic>
#include <chrono>
#include <span>

#include "web/certificate.hpp"
#include "wire/address.hpp"

struct ssl_st;

namespace skep::web {

using Clock = std::chrono::steady_clock;

/// The connection can carry no more.
struct Cut {
  /// The peer is there, but took too long.
  bool stalled = false;
};

/// The host is a number.
wire::Address local_address(int socket);
bool is_loopback(const std::string& host);

/// One accepted connection, with TLS if the peer begins with that. Calls block, and throw `Cut`.
class Channel {
 public:
  Channel(wire::File socket, Certificate certificate);

  /// Gives at least one byte.
  std::size_t read(std::span<char> buffer, Clock::time_point deadline);
  void write(std::string_view data);
  /// Ends the connection in such a way that a peer which is still sending gets the last reply.
  void finish();

  /// After the last reply: waits until the peer shows whether it got all that was written. Nothing
  /// more can be sent.
  [[nodiscard]] bool was_received();

  [[nodiscard]] bool is_secure() const { return tls_ != nullptr; }
  /// It waits for that for as long as it is told.
  [[nodiscard]] bool has_hung_up(std::chrono::milliseconds wait = {}) const;
  [[nodiscard]] const wire::Address& local() const { return local_; }
  [[nodiscard]] const std::string& peer() const { return peer_; }

  /// From any thread: makes every call throw.
  void cut() const;
  /// A request with a credential is being served. Any thread may read it.
  std::atomic<bool> busy = false;

 private:
  void await(short events, Clock::time_point deadline) const;
  /// Waits for whatever a call on the socket that returned `result` was short of.
  void recover(long result, short events, Clock::time_point deadline) const;
  void greet(Clock::time_point deadline);

  wire::File socket_;
  Certificate certificate_;
  wire::Address local_;
  std::string peer_;
  bool greeted_ = false;
  std::shared_ptr<ssl_st> tls_;
};

}  // namespace skep::web
