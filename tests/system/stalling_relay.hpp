#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "wire/file.hpp"

namespace skep::test {

/// Passes TCP connections on to a server on loopback, as a NAT would.
class StallingRelay {
 public:
  explicit StallingRelay(const std::string& server);
  ~StallingRelay();

  [[nodiscard]] const std::string& address() const { return address_; }
  /// The connections so far stay open but carry nothing more. Later ones reach the server from
  /// another address.
  void stall() { ++era_; }
  /// How many connections have been made since the last stall.
  [[nodiscard]] int connections() const { return era_ == counted_era_ ? connections_.load() : 0; }

 private:
  void run(const std::string& server);

  wire::File listener_;
  std::string address_;
  std::atomic<int> era_ = 0;
  std::atomic<int> counted_era_ = 0;
  std::atomic<int> connections_ = 0;
  std::atomic<bool> ending_ = false;
  std::thread thread_;
};

}  // namespace skep::test
