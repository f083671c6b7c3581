#pragma once

#include "node/root_gate.hpp"
#include "space/server.hpp"

namespace skep::node {

/// The grid's first server: it has the members and the directory, and both kinds of space.
class Root {
 public:
  struct Parts {
    wire::PublicKey key;
    space::Store* store = nullptr;
    space::BlobStore* blobs = nullptr;
    /// As in `Server::Parts`.
    std::size_t memory = SIZE_MAX;
  };

  Root(wire::Loop& loop, const Parts& parts);

  /// Makes Skep's own spaces, and enters the root as a member and in the directory.
  /// An empty name keeps the one that it has, or at first takes `fallback`.
  void open(const std::string& name, const std::string& fallback,
            std::vector<std::string> addresses);

  space::Server& server() { return server_; }
  /// No other device has ever been paired.
  [[nodiscard]] bool alone();

 private:
  wire::PublicKey key_;
  RootGate gate_;
  space::Server server_;
};

}  // namespace skep::node
