#include "roles/score.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace skep::roles {
namespace {

constexpr double kGiB = 0x1p30;
constexpr double kSumTolerance = 0.001;

/// 0 at `low` and 1 at `high`, with each doubling worth the same: devices differ a hundredfold.
double doublings(double value, double low, double high) {
  return std::log(std::max(value, low) / low) / std::log(high / low);
}

double real(std::int64_t number) { return static_cast<double>(number); }
bool on_battery(const Reading& r) { return r.battery && r.battery->discharging; }

struct Attribute {
  std::string_view name;
  double (*value)(const Reading&);
};

constexpr auto kAttributes = std::to_array<Attribute>({
    {"speed", [](const Reading& r) { return doublings(r.speed * real(r.cores), 0.05, 16); }},
    {"memory", [](const Reading& r) { return doublings(real(r.memory), kGiB / 4, 32 * kGiB); }},
    {"storage", [](const Reading& r) { return doublings(real(r.storage), kGiB, 256 * kGiB); }},
    {"bandwidth", [](const Reading& r) { return doublings(r.bandwidth, 10, 1000); }},
    {"immobility", [](const Reading& r) { return r.battery ? 0.0 : 1.0; }},
    {"mains", [](const Reading& r) { return on_battery(r) ? 0.0 : 1.0; }},
    {"idleness", [](const Reading& r) { return 1 - r.owner_cores / real(r.cores); }},
    {"free_memory",
     [](const Reading& r) { return doublings(real(r.free_memory), kGiB / 16, 4 * kGiB); }},
    {"charge",
     [](const Reading& r) { return on_battery(r) ? r.battery->charge.value_or(0.5) : 1.0; }},
    {"coolness", [](const Reading& r) { return (100 - r.temperature.value_or(0)) / 40; }},
});

const Attribute& attribute_named(const std::string& name) {
  const auto* found = std::ranges::find(kAttributes, name, &Attribute::name);
  if (found != kAttributes.end()) return *found;
  std::string all;
  for (const Attribute& attribute : kAttributes)
    all += fmt::format("{}{}", all.empty() ? "" : ", ", attribute.name);
  throw wire::BadInput(fmt::format("'{}' is not one of {}", wire::printable(name), all));
}

}  // namespace

RoleWeights default_weights() {
  return {{"executer",
           {{"speed", 0.35},
            {"memory", 0.1},
            {"idleness", 0.2},
            {"free_memory", 0.15},
            {"mains", 0.05},
            {"charge", 0.05},
            {"coolness", 0.1}}},
          {"composer",
           {{"speed", 0.2},
            {"memory", 0.15},
            {"bandwidth", 0.2},
            {"immobility", 0.2},
            {"mains", 0.1},
            {"idleness", 0.05},
            {"free_memory", 0.1}}},
          {"space",
           {{"immobility", 0.3},
            {"storage", 0.15},
            {"bandwidth", 0.2},
            {"memory", 0.1},
            {"mains", 0.15},
            {"speed", 0.05},
            {"free_memory", 0.05}}}};
}

void set_weights(RoleWeights& all, std::string_view text) {
  const std::string role(text.substr(0, text.find(':')));
  if (!all.contains(role) || role.size() == text.size()) {
    throw wire::BadInput(
        "weights are written like executer:speed=0.7,memory=0.3, for executer, composer or space");
  }
  Weights weights;
  double sum = 0;
  for (const std::string& term : wire::split(text.substr(role.size() + 1), ',')) {
    const std::string name(attribute_named(term.substr(0, term.find('='))).name);
    const double weight = wire::parse_positive(term.substr(std::min(name.size() + 1, term.size())));
    if (!weights.emplace(name, weight).second) throw wire::BadInput(name + " is weighted twice");
    sum += weight;
  }
  if (std::abs(sum - 1) > kSumTolerance) {
    throw wire::BadInput(fmt::format("the {}'s weights sum to {:g}, and must sum to 1", role, sum));
  }
  all[role] = std::move(weights);
}

Score score(const Reading& reading, const Weights& weights) {
  Score result;
  for (const auto& [name, weight] : weights) {
    const double value = std::clamp(attribute_named(name).value(reading), 0.0, 1.0);
    result.terms.push_back({name, value, weight});
    result.total = std::min(result.total + value * weight, 1.0);
  }
  return result;
}

}  // namespace skep::roles
