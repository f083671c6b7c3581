#include "wire/memory_link.hpp"

namespace skep::wire {

class MemoryNetwork::Port final : public Listener {
 public:
  Port(MemoryNetwork& network, std::string address, const PublicKey& server)
      : key(server), network_(network), address_(std::move(address)) {}
  ~Port() override;

  void start(Events given) override {
    events = std::move(given);
    network_.ports_[address_] = this;
  }
  bool send(const Peer& peer, std::string frame) override;

  PublicKey key;
  Events events;
  std::map<Peer, End*> ends;
  Lifetime lifetime;

 private:
  MemoryNetwork& network_;
  std::string address_;
};

class MemoryNetwork::End final : public Link {
 public:
  End(MemoryNetwork& network, const PublicKey& device, const std::string& address, Events events)
      : network_(network),
        device_(device),
        peer_(std::to_string(++network.serial_)),
        events_(std::move(events)) {
    const auto found = network.ports_.find(address);
    if (found == network.ports_.end()) {
      hang_up("connection refused");
    } else if (const Admission answer = found->second->events.admit(device);
               answer != Admission::admitted) {
      network.loop_.post(lifetime_.bind([tell = events_.refused, answer] { tell(answer); }));
    } else {
      port_ = found->second;
      port_->ends[peer_] = this;
    }
  }

  ~End() override {
    if (port_ != nullptr) port_->ends.erase(peer_);
  }

  void send(std::string frame) override {
    if (port_ == nullptr) return;
    network_.carry(
        device_, port_->key, true, std::move(frame),
        port_->lifetime.bind([port = port_, peer = peer_, device = device_](std::string_view data) {
          port->events.message(peer, device, data);
        }));
  }

  void receive(std::string frame) {
    network_.carry(device_, port_->key, false, std::move(frame), lifetime_.bind(events_.message));
  }

  void hang_up(std::string_view why) {
    port_ = nullptr;
    network_.loop_.post(lifetime_.bind([tell = events_.down, why] { tell(why); }));
  }

 private:
  MemoryNetwork& network_;
  PublicKey device_;
  Listener::Peer peer_;
  Events events_;
  Port* port_ = nullptr;
  Lifetime lifetime_;
};

MemoryNetwork::Port::~Port() {
  network_.ports_.erase(address_);
  for (const auto& [peer, end] : ends) end->hang_up("connection closed");
}

bool MemoryNetwork::Port::send(const Peer& peer, std::string frame) {
  const auto found = ends.find(peer);
  if (found != ends.end()) found->second->receive(std::move(frame));
  return found != ends.end();
}

std::unique_ptr<Listener> MemoryNetwork::listen(const std::string& address,
                                                const PublicKey& server) {
  return std::make_unique<Port>(*this, address, server);
}

Dialer MemoryNetwork::dialer(const PublicKey& device) {
  return [this, device](const std::string& address, Link::Events events) {
    return std::make_unique<End>(*this, device, address, std::move(events));
  };
}

void MemoryNetwork::carry(const PublicKey& device, const PublicKey& server, bool to_server,
                          std::string frame, std::function<void(std::string_view)> deliver) {
  if (!weather_) {
    loop_.post([frame = std::move(frame), deliver = std::move(deliver)] { deliver(frame); });
    return;
  }
  for (const Duration delay : weather_({device, to_server, frame, server})) {
    const std::int64_t id = ++serial_;
    in_flight_.try_emplace(id, loop_).first->second.start(delay, [this, id, frame, deliver] {
      in_flight_.erase(id);
      deliver(frame);
    });
  }
}

}  // namespace skep::wire
