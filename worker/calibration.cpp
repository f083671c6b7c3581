#include "worker/calibration.hpp"

#include <cmath>

#include "wire/log.hpp"
#include "wire/messages.hpp"

namespace skep::worker {
namespace {

constexpr std::string_view kCalibrationFile = "calibration.json";
/// On a machine so busy that this passes, the device starts uncalibrated.
constexpr wire::Duration kCalibrationPatience = std::chrono::seconds(2);

struct Calibrated {
  std::string release;
  std::string machine;
  Speeds speeds;
  SKEP_FIELDS(release, machine, speeds)
};

}  // namespace

Speeds calibrate(const client::Home& home, const std::string& machine, wire::AsioLoop& loop,
                 jobs::Runner& runner) {
  const auto kept = home.read_json<Calibrated>(kCalibrationFile);
  if (kept && kept->release == wire::release() && kept->machine == machine) return kept->speeds;

  Calibrated fresh{std::string(wire::release()), machine};
  const auto measured = [&](const jobs::Outcome& outcome) {
    loop.stop();
    if (outcome.verdict != jobs::Verdict::done)
      return wire::log_warning("cannot calibrate: " + outcome.failure);
    fresh.speeds = wire::from_value<Speeds>(outcome.value);
    home.write_json(kCalibrationFile, wire::to_value(fresh));
  };
  const auto call = runner.run({kCalibrationKind, jobs::ExecuteCall{}}, {measured});
  wire::Timer patience(loop);
  patience.start(kCalibrationPatience, [&] { loop.stop(); });
  loop.run();
  return fresh.speeds;
}

double overall_speed(const Speeds& speeds) {
  double logarithm = 0;
  for (const auto& [kind, speed] : speeds)
    logarithm += std::log(speed) / static_cast<double>(speeds.size());
  return std::exp(logarithm);
}

}  // namespace skep::worker
