#include "worker/history.hpp"

#include <algorithm>
#include <cmath>

namespace skep::worker {
namespace {

/// The calibration counts as this many seconds of tasks.
constexpr double kCalibrationSeconds = 0.5;
/// A speed is taken over about this many seconds of computing, and fades over so many of rest.
constexpr double kSpeedSeconds = 10;
constexpr double kFadingSeconds = 120;
/// A smaller task says more about the cost of starting one than about speed.
constexpr double kLeastTellingWork = 0.01;
constexpr std::int64_t kLeastTellingBytes = 1 << 20;
constexpr double kQueueSeconds = 30;
/// Slots are never overloaded, because they pull. A full one still comes free.
constexpr double kMostUtilisation = 0.5;

}  // namespace

void History::computed(const std::string& kind, double work, double seconds, wire::Instant now) {
  at(now);
  service_ += seconds;
  service_squared_ += seconds * std::min(seconds, kQueueSeconds);
  if (work < kLeastTellingWork) return;
  Tally& tally = tallies_[kind];
  const double kept = std::exp(-seconds / kSpeedSeconds);
  tally = {tally.work * kept + work, tally.seconds * kept + seconds};
  revise(kind, tally);
}

void History::revise(const std::string& kind, const Tally& tally) {
  known_.speeds[kind] = (tally.work + calibrated_.speed_at(kind) * kCalibrationSeconds) /
                        (tally.seconds + kCalibrationSeconds);
}

void History::fetched(std::int64_t bytes, double seconds) {
  if (bytes < kLeastTellingBytes || seconds <= 0) return;
  known_.bandwidth = std::sqrt(known_.bandwidth * static_cast<double>(bytes) / seconds);
}

const client::Performance& History::at(wire::Instant now) {
  const double passed = wire::to_seconds(now - decayed_);
  if (passed < 1) return known_;
  decayed_ = now;
  for (auto& [kind, tally] : tallies_) {
    const double kept = std::exp(-passed / kFadingSeconds);
    tally = {tally.work * kept, tally.seconds * kept};
    revise(kind, tally);
  }
  const double kept = std::exp(-passed / kQueueSeconds);
  service_ *= kept;
  service_squared_ *= kept;
  // M/G/1 for one slot: the wait is lambda E[S^2] / (2 (1 - rho)).
  const double slot_seconds =
      kQueueSeconds * static_cast<double>(std::max<std::int64_t>(slots_, 1));
  const double utilisation = std::min(service_ / slot_seconds, kMostUtilisation);
  known_.wait = service_squared_ / slot_seconds / (2 * (1 - utilisation));
  return known_;
}

}  // namespace skep::worker
