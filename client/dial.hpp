#pragma once

// Reaching a real grid from a home.

#include "client/blobs.hpp"
#include "client/home.hpp"
#include "wire/asio_loop.hpp"

namespace skep::client {

/// Throws `Code::refused` if the home belongs to no grid.
Grid::Options grid_options(wire::AsioLoop& loop, const Home& home);

/// Where a server keeps its blobs.
inline constexpr std::string_view kServerBlobsFolder = "blobs";

/// The directory as last read.
inline constexpr std::string_view kKnownServersFile = "servers.json";

class Client;

/// A client for the threads beside a running server. It does not wait for the first contact, and
/// its downloads go to a folder within `scratch`.
Client connect_beside(const Home& home, const std::string& scratch);

struct JoinOptions {
  std::string code;
  /// Empty is the host's name, with a number added if that is taken.
  std::string name;
  wire::Timeout timeout;
};

/// Pairs the home with a grid, and returns the name that it got there. Nothing if the home has
/// already used this code.
std::optional<std::string> join(const Home& home, const JoinOptions& options);

/// Tells a paired home where its root now is, once the root has answered there.
void relocate(const Home& home, const std::string& address, wire::Duration timeout);

/// Tries one address once, and says how these keys are received.
wire::Expected<wire::Welcome> knock(const wire::KeyPair& keys, const wire::PublicKey& server,
                                    const std::string& address, wire::Duration timeout,
                                    const std::function<std::string(wire::Admission)>& explain);

/// This host's name, made fit to be a device's.
std::string default_device_name();

}  // namespace skep::client
