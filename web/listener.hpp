#pragma once

#include <list>
#include <mutex>
#include <thread>

#include <condition_variable>
#include "web/channel.hpp"

namespace skep::web {

/// Accepts connections, and serves each on a thread of its own, off the loop that runs the grid.
class Listener {
 public:
  static constexpr std::size_t kMostConnections = 128;

  /// Binds at once, or throws `wire::BadInput`.
  explicit Listener(const wire::Address& address);
  /// Cuts every connection, and waits for their threads.
  ~Listener();

  [[nodiscard]] wire::Address address() const { return local_address(socket_.descriptor()); }
  /// To each connection from now on.
  void show(Certificate certificate);
  /// `serve` may throw `Cut`.
  void start(std::function<void(Channel&)> serve);

 private:
  struct Visit {
    /// Absent once it has ended.
    std::optional<Channel> channel;
    bool evicted = false;
    std::thread thread;
  };

  void accept_all();
  void admit(wire::File socket);
  /// False if every connection is doing work for a paired device.
  bool make_room();

  wire::File socket_;
  std::function<void(Channel&)> serve_;
  std::thread acceptor_;
  std::mutex mutex_;
  Certificate certificate_;
  std::condition_variable visit_ended_;
  /// The oldest first.
  std::list<Visit> visits_;
};

}  // namespace skep::web
