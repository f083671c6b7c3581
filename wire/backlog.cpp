#include "wire/backlog.hpp"

#include <map>
#include <mutex>

#include "wire/limits.hpp"
#include "wire/loop.hpp"

namespace skep::wire {
namespace {

/// What holding a message takes besides its bytes.
constexpr std::size_t kMessageOverhead = 256;

}  // namespace

struct Backlog::Counts {
  std::mutex mutex;
  std::map<Listener::Peer, std::size_t> connections;
  std::map<PublicKey, std::size_t> devices;
};

Backlog::Backlog() : counts_(std::make_shared<Counts>()) {}

std::shared_ptr<void> Backlog::admit(const Listener::Peer& peer, const PublicKey& device,
                                     std::size_t bytes) {
  bytes += kMessageOverhead;
  const std::lock_guard lock(counts_->mutex);
  const auto by_device = counts_->devices.try_emplace(device).first;
  const auto by_peer = counts_->connections.try_emplace(peer).first;
  const bool fits =
      by_peer->second < limits::kConnectionBacklog && by_device->second < limits::kDeviceBacklog;
  if (!fits && by_peer->second + bytes > limits::kAssuredBacklog) {
    if (by_peer->second == 0) counts_->connections.erase(by_peer);
    return nullptr;
  }
  by_peer->second += bytes;
  by_device->second += bytes;
  return on_drop([counts = counts_, by_peer, by_device, bytes] {
    const std::lock_guard again(counts->mutex);
    by_peer->second -= bytes;
    by_device->second -= bytes;
    if (by_peer->second == 0) counts->connections.erase(by_peer);
    if (by_device->second == 0) counts->devices.erase(by_device);
  });
}

}  // namespace skep::wire
