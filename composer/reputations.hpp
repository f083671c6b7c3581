#pragma once

#include "client/grid.hpp"
#include "client/reputation.hpp"

namespace skep::composer {

/// Adds what a composer sees of each device's results to that device's reputation.
class Reputations {
 public:
  struct Device {
    std::string name;
    bool guest = false;
    bool operator<(const Device& other) const { return name < other.name; }
  };

  explicit Reputations(client::Grid& grid) : grid_(grid), timer_(grid.loop()) {}

  /// Good news is gathered for a while. Bad news is written at once.
  void note(const Device& device, const client::Reputation& news);

 private:
  void flush();
  void write(const Device& device, const client::Reputation& news);

  client::Grid& grid_;
  std::map<Device, client::Reputation> unwritten_;
  wire::Timer timer_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::composer
