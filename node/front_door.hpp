#pragma once

#include "client/grid.hpp"
#include "jobs/desk/clerk.hpp"
#include "node/settings.hpp"
#include "web/server.hpp"

namespace skep::node {

/// What only `skep serve` is told about the page.
struct WebOptions {
  /// Absent is the port after the grid's on the root, and no page on a further server.
  std::optional<wire::Address> address;
  bool off = false;
  std::string certificate;
  std::string key;
  std::string share;
};

/// What a server offers to devices that do not hold their data: the page, and the root's clerk.
class FrontDoor {
 public:
  /// `asked` is where the grid was told to listen, and `bound` where it does.
  /// Throws `wire::BadInput`.
  FrontDoor(const client::Home& home, const WebOptions& options, Standing standing,
            const wire::Address& asked, const wire::Address& bound);

  /// Starts both, and tells the root where the page is. `done` is given its URL, or "".
  void open(client::Grid& grid, const std::string& scratch, std::function<void(std::string)> done);

  /// Tells the root again, for when this machine's addresses have changed.
  void announce(client::Grid& grid, std::function<void(std::string)> done);

  /// Call it before the grid is destroyed.
  void leave() { sites_ = nullptr; }

 private:
  void follow_names(client::Grid& grid, const client::Entries& sites);
  const client::Home& home_;
  bool is_root_;
  jobs::desk::Share share_;
  std::optional<web::Server> server_;
  std::optional<jobs::desk::Clerk> clerk_;
  client::Handle sites_;
};

}  // namespace skep::node
