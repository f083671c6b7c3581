#include "client/capacity.hpp"

#include <algorithm>
#include <limits>

namespace skep::client {
namespace {

/// What a device's own process and each kernel process hold besides a task's data.
constexpr std::int64_t kDeviceOverhead = 16 << 20;
constexpr std::int64_t kKernelOverhead = 8 << 20;
constexpr std::int64_t kLeastTaskMemory = 4 << 20;
constexpr std::int64_t kMostSlots = 4096;

/// A guest may claim any figure, even one that is no number.
double within(double figure, double least, double most) {
  return figure >= least ? std::min(figure, most) : least;
}

double plausible_speed(double speed) { return within(speed, 1e-4, 100); }

Pace pace_of(const Presence& device, const Patch& patch) {
  const Performance& known = device.performance;
  const std::int64_t slots = std::min(device.abilities.slots, kMostSlots);
  const std::int64_t each = patch.terms.needs.slots;
  return {.device = device.name,
          .slots = each > 0 ? std::max<std::int64_t>(slots / each, 1) : 1,
          .speed = plausible_speed(known.speed_at(patch.kind)),
          .bandwidth = device.server == patch.run.results ? 0 : within(known.bandwidth, 1e3, 1e11),
          .round_trip = within(known.round_trip, 0, 10),
          .wait = within(known.wait, 0, 3600),
          .cluster = device.cluster};
}

}  // namespace

Capacity capacity_for(const Patch& patch, std::vector<Presence> online) {
  const auto host = std::ranges::find(online, patch.run.results, &Presence::server);
  const Presence source = host != online.end() ? *host : Presence();
  auto fit = fit_executers(std::move(online), patch.kind, patch.terms.needs);
  std::erase_if(fit, [&](const Presence& device) {
    return std::ranges::count(patch.excluded, device.name) > 0;
  });
  Capacity capacity{.min_tasks = patch.terms.min_tasks};
  if (fit.empty()) return capacity;
  capacity.slots = 0;
  capacity.devices = std::ssize(fit);
  capacity.task_memory = std::numeric_limits<std::int64_t>::max();
  capacity.shared_files = true;
  for (const Presence& device : fit) {
    const Abilities& has = device.abilities;
    Pace& pace = capacity.crew.emplace_back(pace_of(device, patch));
    if (!source.cluster.empty() && !device.cluster.empty() && device.cluster != source.cluster) {
      pace.sharers = std::ranges::count(fit, device.cluster, &Presence::cluster);
      const auto link = device.whereabouts.links.find(source.name);
      if (link != device.whereabouts.links.end() && link->second.bandwidth > 0)
        pace.bandwidth = within(link->second.bandwidth, 1e3, 1e11);
    }
    capacity.slots += pace.slots;
    capacity.memory += std::clamp<std::int64_t>(has.memory, 0, std::int64_t{1} << 44);
    const std::int64_t share =
        (std::max(has.memory, kDeviceOverhead) - kDeviceOverhead) / has.slots - kKernelOverhead;
    capacity.task_memory = std::min(capacity.task_memory, std::max(share, kLeastTaskMemory));
    capacity.shared_files = capacity.shared_files && device.server == patch.run.results;
  }
  return capacity;
}

void revise_speed(Capacity& capacity, const std::string& device, double speed) {
  const auto pace = std::ranges::find(capacity.crew, device, &Pace::device);
  if (pace != capacity.crew.end() && speed > 0) pace->speed = plausible_speed(speed);
}

}  // namespace skep::client
