#pragma once

#include "client/session.hpp"

namespace skep::client {

/// Renews the claims that a client holds on one server, all in one request.
class Leases {
 public:
  explicit Leases(Session& session) : session_(session), timer_(session.loop()) {}

  /// Keeps the claim alive until the handle is dropped. `lost` is called if it has ended first.
  [[nodiscard]] Handle keep(wire::ClaimId claim, wire::Duration lease,
                            std::function<void()> lost = {});

 private:
  struct Kept {
    wire::Duration lease{};
    std::function<void()> lost;
  };

  void schedule(wire::Duration lease);
  void renew();

  Session& session_;
  std::map<wire::ClaimId, Kept> kept_;
  wire::Timer timer_;
  wire::Instant due_;
  Handle request_;
  wire::Lifetime lifetime_;
};

}  // namespace skep::client
