#include "client/placement.hpp"

#include <cmath>

#include "wire/keys.hpp"

namespace skep::client {
namespace {

/// A job that needs less than this share of the memory never waits.
constexpr double kTrifle = 0.01;

/// Between 0 and 1, without either. It is the same on every device.
double unit_hash(std::string_view key, const std::string& node) {
  std::uint64_t bits = 0;
  const wire::Hash hash = wire::sha256(node + '\0' + std::string(key));
  for (const std::uint8_t byte : std::span(hash).first(6)) bits = bits << 8 | byte;
  return (static_cast<double>(bits) + 0.5) * 0x1p-48;
}

double power_of(const Pace& pace) { return static_cast<double>(pace.slots) * pace.speed; }

}  // namespace

const Weighted& place(std::string_view key, std::span<const Weighted> nodes) {
  std::pair<double, const Weighted*> best{-1, nullptr};
  for (const Weighted& node : nodes)
    best = std::max(best, {-node.weight / std::log(unit_hash(key, node.name)), &node});
  return *best.second;
}

Placement place_in_two_levels(std::string_view group, std::string_view member,
                              std::span<const Pace> crew) {
  if (crew.empty()) return {};
  std::vector<Weighted> nodes;
  for (const Pace& pace : crew) {
    const auto known = std::ranges::find(nodes, pace.cluster, &Weighted::name);
    (known != nodes.end() ? *known : nodes.emplace_back(Weighted{pace.cluster})).weight +=
        power_of(pace);
  }
  const std::string cluster = place(group, nodes).name;
  nodes.clear();
  for (const Pace& pace : crew) {
    if (pace.cluster == cluster) nodes.push_back({pace.device, power_of(pace)});
  }
  // A cluster is named after a member, whose two draws must not be the same.
  return {cluster, place(std::string(group) + '/' + std::string(member), nodes).name};
}

std::set<std::string> runs_waiting_for_memory(
    const std::multimap<wire::Instant, const Patch*>& patches) {
  std::vector<const Patch*> queue;
  for (const auto& [opened, patch] : patches) {
    if (patch->outlook.memory_share > kTrifle) queue.push_back(patch);
  }
  std::ranges::stable_sort(queue, std::greater(),
                           [](const Patch* patch) { return patch->terms.priority; });
  std::set<std::string> waiting;
  // Jobs for different devices, or with different needs, do not compete.
  std::map<std::pair<std::vector<std::string>, std::string>, double> taken;
  for (const Patch* patch : queue) {
    double& share = taken[{patch->terms.needs.on, patch->terms.needs.arch}];
    if (share + patch->outlook.memory_share > 1) {
      waiting.insert(patch->run.key());
    } else {
      share += patch->outlook.memory_share;
    }
  }
  return waiting;
}

}  // namespace skep::client
