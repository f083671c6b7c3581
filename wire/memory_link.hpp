#pragma once

#include <map>

#include "wire/link.hpp"
#include "wire/loop.hpp"

namespace skep::wire {

/// Links between parts that share one loop: a server and its own roles, or a simulated grid.
/// It must outlive its links and listeners.
class MemoryNetwork {
 public:
  /// A message on its way.
  struct Passage {
    PublicKey device;  ///< Whoever dialled.
    bool to_server = false;
    std::string_view frame;
    /// As its listener gave it.
    PublicKey server;
  };
  /// The delay of each copy that arrives: none loses the message, and two repeat it.
  using Weather = std::function<std::vector<Duration>(const Passage&)>;

  explicit MemoryNetwork(Loop& loop) : loop_(loop) {}

  std::unique_ptr<Listener> listen(const std::string& address, const PublicKey& server = {});
  Dialer dialer(const PublicKey& device);

  /// Without weather, every message arrives once, at once, and in order.
  void set_weather(Weather weather) { weather_ = std::move(weather); }

 private:
  class End;
  class Port;

  void carry(const PublicKey& device, const PublicKey& server, bool to_server, std::string frame,
             std::function<void(std::string_view)> deliver);

  Loop& loop_;
  Weather weather_;
  std::map<std::string, Port*> ports_;
  std::map<std::int64_t, Timer> in_flight_;
  std::int64_t serial_ = 0;
};

}  // namespace skep::wire
