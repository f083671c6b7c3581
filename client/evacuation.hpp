#pragma once

// Moving a further server's jobs to the root, before that server leaves the grid.

#include "client/connection.hpp"

namespace skep::client {

/// The ids of the jobs that the root knows to be on `server`.
std::vector<std::string> jobs_on(Connection& connection, wire::ServerId server);

struct Evacuation {
  std::vector<std::string> moved;
  /// Those that are still there, and what kept them.
  std::vector<std::string> stranded;
  std::string why;
};

/// Each job moves whole or not at all, with its answer so far, and an unfinished one goes on from
/// there. Its blobs are still named as the server's, so they can be read from the root only once
/// the server is listed as `Departed`; until then the server keeps its copies.
Evacuation evacuate(Connection& connection, wire::ServerId server);

}  // namespace skep::client
