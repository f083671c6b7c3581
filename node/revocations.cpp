#include "node/revocations.hpp"

#include <fmt/core.h>

#include "client/client.hpp"
#include "client/drivers.hpp"
#include "wire/log.hpp"

namespace skep::node {
namespace {

/// For each answer, and between attempts. A device that is stopping waits for the attempt.
constexpr auto kPatience = std::chrono::seconds(5);

using Keys = std::vector<std::string>;

}  // namespace

Revocations::Revocations(client::Grid& grid, const client::Home& home)
    : grid_(grid), home_(home), pause_(grid.loop()) {
  // If the file is damaged, the root's list takes its place.
  if (const auto saved = home.read_json<Keys>(kRevocationsFile))
    keys_ = {saved->begin(), saved->end()};
  watch();
}

void Revocations::watch() {
  mirror_ = client::mirror(grid_.root(), client::kMembersSpace,
                           [this](const client::Entries& members) { review(members); });
}

void Revocations::review(const client::Entries& members) {
  const std::size_t known = keys_.size();
  std::string returned;
  for (const wire::Entry& entry : members) {
    const auto member = client::body_of<client::Member>(entry.tuple);
    if (!member) continue;
    if (member->revoked) {
      keys_.insert(entry.key);
    } else if (keys_.contains(entry.key) && member->name != grid_.name()) {
      returned = member->name;
    }
  }
  if (keys_.size() > known) {
    // A full disk is no reason to stop.
    wire::attempt([&] {
      home_.write_json(kRevocationsFile, wire::to_value(Keys(keys_.begin(), keys_.end())));
      return wire::Ok{};
    });
  }
  if (!returned.empty()) revoke_again(returned);
}

void Revocations::revoke_again(const std::string& name) {
  mirror_ = nullptr;
  const auto revoke = [name, home = home_.path()] {
    const client::ThreadDriver::Patience patience(kPatience);
    // Those that went with it are remembered by their own keys.
    return client::Client::connect({.home = home, .timeout = kPatience})
        .revoke(name, {.keep_invited = true, .force = true});
  };
  const auto ended = [this, name](const wire::Expected<client::Revoked>& revoked) {
    // Another device may have been quicker.
    if (!revoked) return pause_.start(kPatience, [this] { watch(); });
    wire::log_info(
        fmt::format("{} was revoked after the root's backup, and is revoked again", name));
    watch();
  };
  grid_.loop().offload<client::Revoked>(revoke, lifetime_.bind(ended));
}

}  // namespace skep::node
