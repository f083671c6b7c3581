#include "client/leases.hpp"

namespace skep::client {
namespace {

/// Renewals in one lease. Between them a client can notice a dead link and still rebuild it.
constexpr int kRenewalsPerLease = 5;

}  // namespace

Handle Leases::keep(wire::ClaimId claim, wire::Duration lease, std::function<void()> lost) {
  kept_[claim] = {lease, std::move(lost)};
  schedule(lease);
  return wire::on_drop(lifetime_.bind([this, claim] { kept_.erase(claim); }));
}

void Leases::schedule(wire::Duration lease) {
  const wire::Duration delay = lease / kRenewalsPerLease;
  const wire::Instant due = session_.loop().now() + delay;
  if (timer_.running() && due_ <= due) return;
  due_ = due;
  timer_.start(delay, [this] { renew(); });
}

void Leases::renew() {
  wire::Renew request;
  for (const auto& [claim, kept] : kept_) {
    request.claims.push_back(claim);
    schedule(kept.lease);
  }
  if (request.claims.empty()) return;
  // It supersedes any renewal that is still unanswered.
  request_ = session_.ask(std::move(request), [this](wire::Expected<wire::Renewed> renewed) {
    if (!renewed) return;
    for (const wire::ClaimId claim : renewed->lost) {
      const auto ended = kept_.extract(claim);
      if (ended && ended.mapped().lost) ended.mapped().lost();
    }
  });
}

}  // namespace skep::client
