#include "cli/connect.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/minder.hpp"
#include "cli/signals.hpp"
#include "node/private_grid.hpp"
#include "wire/file.hpp"

namespace skep::cli {

void Connector::declare(const Command& command) {
  command.option("--connect-timeout", "DURATION",
                 "How long the first contact may take (default: 10s)",
                 [this](const std::string& text) { timeout_ = wire::parse_duration(text); });
}

client::Client Connector::connect() {
  // Failures before the first contact are covered by the error that ends them.
  const auto on_link = [contacted = std::make_shared<bool>(false)](std::string_view why) {
    if (why.empty() ? std::exchange(*contacted, true) : *contacted) {
      say(why.empty() ? "the grid is back"
                      : fmt::format("lost the grid ({}); waiting for it", why));
    }
  };
  return interruptible(client::Client::connect(
      {.timeout = timeout_, .on_link = on_link, .on_no_room = [](std::string_view why) {
         say(fmt::format("{}; waiting for room", why));
       }}));
}

client::Client Connector::start_private_grid(const std::vector<std::string>& kernels) {
  const std::string folder = scratch_folder() + "/grid";
  minder_ = mind_folder(scratch_folder());
  wire::make_folders(folder);
  return interruptible(node::start_private_grid(folder, kernels));
}

client::Client Connector::interruptible(client::Client client) {
  reaction_ = react_to_signal([client](int /*signal*/) { client.interrupt(); });
  return client;
}

}  // namespace skep::cli
