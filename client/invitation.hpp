#pragma once

#include "client/grid_tuples.hpp"
#include "wire/keys.hpp"

namespace skep::client {

/// All that a new device needs to find a grid, trust it, and be let in once.
struct Invitation {
  wire::PublicKey root;
  std::vector<std::string> addresses;
  std::string secret;

  static Invitation make(const wire::PublicKey& root, std::vector<std::string> addresses);
  /// Throws `BadInput` for a code that is mistyped or cut short.
  static Invitation parse(std::string_view code);

  /// One shell-safe word.
  [[nodiscard]] std::string code() const;
  /// The root admits these keys, for pairing only, while the invitation is good.
  [[nodiscard]] wire::KeyPair keys() const;
  /// What makes it good, once written on the root.
  [[nodiscard]] wire::Put put(wire::Duration ttl, const Invited& terms) const;
};

}  // namespace skep::client
