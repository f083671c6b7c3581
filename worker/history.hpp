#pragma once

#include "client/costs.hpp"
#include "wire/time.hpp"

namespace skep::worker {

/// A device's costs. They start from its calibration, and follow what it then measures.
class History {
 public:
  History(client::Performance calibrated, std::int64_t slots)
      : calibrated_(calibrated), known_(std::move(calibrated)), slots_(slots) {}

  /// A task took `seconds` to compute. `work` is what its kind had said, or 0.
  void computed(const std::string& kind, double work, double seconds, wire::Instant now);
  void fetched(std::int64_t bytes, double seconds);
  void set_round_trip(double seconds) { known_.round_trip = seconds; }

  /// Brings the wait up to date, and lets speeds that have not been measured lately drift back.
  const client::Performance& at(wire::Instant now);
  [[nodiscard]] const client::Performance& known() const { return known_; }

 private:
  struct Tally {
    double work = 0;
    double seconds = 0;
  };

  void revise(const std::string& kind, const Tally& tally);

  client::Performance calibrated_;
  client::Performance known_;
  std::int64_t slots_;
  std::map<std::string, Tally> tallies_;
  /// Decaying sums of the tasks' times, and of their squares.
  double service_ = 0;
  double service_squared_ = 0;
  wire::Instant decayed_;
};

}  // namespace skep::worker
