#include "coordinator/pilot_policy.hpp"

namespace skep::coordinator {
namespace {

constexpr wire::Duration kFirstPause = std::chrono::seconds(5);
constexpr wire::Duration kLongestPause = std::chrono::minutes(10);

}  // namespace

std::int64_t PilotPolicy::wanted(std::span<const client::Patch> patches,
                                 std::span<const client::Presence> others,
                                 std::span<const client::Presence> pilots) {
  if (!pilots.empty()) pilot_ = pilots.front().abilities;
  known_ = known_ || !pilots.empty();
  const std::int64_t slots = std::max<std::int64_t>(pilot_.slots, 1);
  std::map<std::string, std::int64_t> used;
  std::int64_t backlog = 0;
  for (const client::Patch& patch : patches) {
    const client::Needs& needs = patch.terms.needs;
    const client::Needs checked =
        known_ ? needs : client::Needs{.kind_version = needs.kind_version, .on = needs.on};
    if (!client::misfit({}, false, pilot_, patch.kind, checked).empty()) continue;
    // A search can use any number of slots.
    std::int64_t tasks =
        patch.outlook.searching ? INT32_MAX : std::max<std::int64_t>(patch.outlook.tasks, 1);
    for (const client::Presence& device :
         client::fit_executers({others.begin(), others.end()}, patch.kind, needs)) {
      if (std::ranges::count(patch.excluded, device.name) > 0) continue;
      const std::int64_t each = needs.slots > 0 ? needs.slots : device.abilities.slots;
      const std::int64_t taken =
          std::min(tasks, (device.abilities.slots - used[device.name]) / each);
      used[device.name] += taken * each;
      tasks -= taken;
    }
    backlog += tasks * (needs.slots > 0 ? std::min(needs.slots, slots) : slots);
  }
  return std::min(most_, (backlog + slots - 1) / slots);
}

wire::Duration PilotPolicy::failed(wire::Instant now) {
  pause_ = std::clamp(2 * pause_, kFirstPause, kLongestPause);
  resting_until_ = now + pause_;
  return pause_;
}

}  // namespace skep::coordinator
