#include "composer/held_failures.hpp"

namespace skep::composer {
namespace {

/// Each takes room in the record, so further failures wait their turn.
constexpr std::size_t kMostSecondOpinions = 64;

}  // namespace

bool HeldFailures::has_hope(const Ledger& ledger, const std::string& besides) const {
  return patient_ && std::ranges::any_of(ledger.unproven_online(), [&](const std::string& device) {
           const auto failures = by_device_.find(device);
           return device != besides &&
                  (failures == by_device_.end() || failures->second < kStrikes);
         });
}

bool HeldFailures::hold(const Ledger& ledger, const client::Report& report) {
  const client::Result& result = report.result;
  if (!ledger.is_doubtful(report) || ledger.record().excluded.contains(result.device)) return false;
  if (ledger.proven_online().empty() ? !has_hope(ledger, result.device)
                                     : ledger.second_opinions().size() < kMostSecondOpinions)
    return false;
  tasks_.insert({result.stage, result.task});
  ++by_device_[result.device];
  return true;
}

bool HeldFailures::release(const Ledger& ledger, std::size_t unfinished) {
  if (tasks_.empty()) return false;
  if (ledger.proven_online().empty()) {
    if (tasks_.size() < unfinished && has_hope(ledger)) return false;
    patient_ = false;
  } else if (!ledger.second_opinions().empty()) {
    return false;
  }
  forget();
  return true;
}

void HeldFailures::forget() {
  tasks_.clear();
  by_device_.clear();
}

}  // namespace skep::composer
