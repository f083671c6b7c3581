#pragma once

#include "cli/command.hpp"
#include "client/client.hpp"

namespace skep::cli {

/// The option that every client command has, and the connection that it governs.
class Connector {
 public:
  void declare(const Command& command);

  [[nodiscard]] wire::Duration timeout() const { return timeout_; }
  /// From here on, a signal interrupts whichever of the client's calls is blocked.
  client::Client connect();
  client::Client start_private_grid(const std::vector<std::string>& kernels);

 private:
  client::Client interruptible(client::Client client);

  wire::Duration timeout_ = client::ConnectOptions().timeout;
  std::shared_ptr<void> reaction_;
  std::shared_ptr<void> minder_;
};

}  // namespace skep::cli
