#include "sim/scenario.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>

#include "sim/chance.hpp"
#include "wire/file.hpp"
#include "wire/text.hpp"

namespace skep::sim {
namespace {

constexpr double kMostJobs = 1e6;

Scenario paper(double rtt) {
  return {
      .workers = {4, 8, 16}, .interarrival = {4, 16, 60, 180}, .duration = 5 * 3600, .rtt = rtt};
}

Scenario deadlines() {
  Scenario scenario{.workers = {5, 6, 7, 8, 9, 10},
                    .interarrival = {5},
                    .policies = {"bee", "equal"},
                    .duration = 100,
                    .warmup = 0,
                    .speeds = {1},
                    .sizes = {},
                    .burst = 3,
                    .regular = true,
                    .due = {0.5, 1.5}};
  // Products of square matrices, on machines that take a nanosecond for each multiplication.
  for (int side = 1000; side <= 3000; side += 100)
    scenario.sizes.push_back(1e-9 * side * side * side);
  return scenario;
}

const std::vector<std::pair<std::string, Scenario>>& built_in() {
  static const std::vector<std::pair<std::string, Scenario>> scenarios{
      {"paper", paper(0)},
      {"wan", paper(0.05)},
      {"sleep", {.rtt = 0.005, .awake = 300, .asleep = 60, .variation = 0.3}},
      {"bursts",
       {.workers = {16},
        .rtt = 0.02,
        .megabits = 200,
        .spaces = 4,
        .sizes = {3, 27, 100},
        .burst = 6,
        .variation = 0.3,
        .shared_megabytes = 5}},
      {"composing",
       {.workers = {16},
        .interarrival = {8},
        .duration = 1800,
        .rtt = 0.002,
        .burst = 4,
        .composing = 0.12}},
      {"deadlines", deadlines()},
      {"stragglers",
       {.interarrival = {30}, .speeds = {2, 3, 1, 0.1}, .rtt = 0.005, .variation = 0.8}},
      {"thousand",
       {.workers = {1000},
        .interarrival = {10},
        .runs = 2,
        .duration = 300,
        .warmup = 0,
        .rtt = 0.02,
        .sizes = {2700, 5400, 8100},
        .variation = 0.3}},
  };
  return scenarios;
}

/// As the member that holds `model` would have it: 2 may stand for 2.0, and an item for a list of
/// one.
wire::Value value_like(const wire::Value& model, const toml::node& node) {
  if (const auto* items = model.get_if<wire::List>()) {
    const wire::Value item = items->empty() ? wire::Value(0.0) : items->front();
    if (!node.is_array()) return wire::List{value_like(item, node)};
    wire::List list;
    for (const toml::node& each : *node.as_array()) list.push_back(value_like(item, each));
    return list;
  }
  if (node.is_number() && model.type() == wire::Type::real) return node.value_or(0.0);
  if (node.is_integer() && model.type() == wire::Type::integer) return node.as_integer()->get();
  if (node.is_boolean() && model.type() == wire::Type::boolean) return node.as_boolean()->get();
  if (node.is_string() && model.type() == wire::Type::string) return node.as_string()->get();
  throw wire::BadInput(fmt::format("it takes values of the type {}", wire::name_of(model.type())));
}

Scenario read_scenario(const std::string& path) {
  const auto complain = [&](const toml::source_region& where, std::string_view why) {
    return wire::BadInput(
        fmt::format("{}, line {}: {}", wire::printable(path), where.begin.line, why));
  };
  auto text = wire::attempt([&] { return wire::File::open(path).read_to_end(); });
  if (!text) throw wire::BadInput(text.error().what());
  toml::table table;
  try {
    table = toml::parse(*text);
  } catch (const toml::parse_error& error) {
    throw complain(error.source(), error.description());
  }
  const wire::Value defaults = wire::to_value(Scenario());
  wire::Map given;
  for (const auto& [key, node] : table) {
    try {
      const wire::Value* model = defaults.find(key.str());
      if (model == nullptr)
        throw wire::BadInput(
            fmt::format("there is no such key; they are {}", Scenario::kFieldNames));
      given.emplace_back(key.str(), value_like(*model, node));
    } catch (const wire::BadInput& cause) {
      throw complain(key.source(), fmt::format("{}: {}", wire::printable(key.str()), cause.what()));
    }
  }
  return wire::from_value<Scenario>(std::move(given));
}

template <class T>
void require_within(std::string_view name, const std::vector<T>& values, double least,
                    double most) {
  const auto fits = [&](T value) {
    return static_cast<double>(value) >= least && static_cast<double>(value) <= most;
  };
  if (values.empty() || !std::ranges::all_of(values, fits))
    throw wire::BadInput(
        fmt::format("a scenario's {} must be from {:g} to {:g}", name, least, most));
}

}  // namespace

void Scenario::validate() const {
  using Numbers = std::vector<double>;
  require_within("workers", workers, 1, 10'000);
  require_within("slots", slots, 1, 256);
  require_within("runs, spaces and burst", std::vector{runs, spaces, burst}, 1, 1000);
  require_within("duration", Numbers{duration}, 0.001, 1e7);
  require_within("interarrival", interarrival, 0.001, 1e7);
  require_within("sizes", sizes, 0.001, 1e6);
  require_within("speeds", speeds, 0.001, 100);
  require_within("megabits", Numbers{megabits}, 0.01, 1e6);
  require_within("rtt", Numbers{rtt}, 0, 2);
  require_within("warmup", Numbers{warmup}, 0, duration);
  require_within("variation and composing", Numbers{variation, composing}, 0, 1);
  require_within("awake, asleep and shared_megabytes", Numbers{awake, asleep, shared_megabytes}, 0,
                 1e6);
  if (asleep > 0) require_within("awake, if it has asleep,", Numbers{awake}, 1, 1e6);
  if (!due.empty()) require_within("due", due, 0, 1e6);
  if (!due.empty() && due.size() != 2)
    throw wire::BadInput("a scenario's due is two numbers: the least and the most");
  if (duration / std::ranges::min(interarrival) * static_cast<double>(burst) > kMostJobs) {
    throw wire::BadInput("that is over a million jobs in a run; raise the interarrival time");
  }
}

std::string scenario_names() {
  std::string names;
  for (const auto& [name, scenario] : built_in()) names += (names.empty() ? "" : ", ") + name;
  return names;
}

Scenario load_scenario(const std::string& name) {
  for (const auto& [known, scenario] : built_in()) {
    if (known == name) return scenario;
  }
  if (std::error_code unknown; std::filesystem::exists(name, unknown)) return read_scenario(name);
  throw wire::BadInput(
      fmt::format("'{}' is neither a file nor one of {}", wire::printable(name), scenario_names()));
}

std::vector<Arrival> draw_arrivals(const Setting& setting, std::uint64_t seed) {
  const Scenario& scenario = setting.scenario;
  Chance chance(seed);
  const auto gap = [&] {
    return scenario.regular ? setting.interarrival : chance.exponential(setting.interarrival);
  };
  std::vector<Arrival> arrivals;
  double time = scenario.regular ? 0 : gap();
  while (time < scenario.duration) {
    const std::size_t space = chance.below(static_cast<std::size_t>(scenario.spaces));
    for (std::int64_t job = 0; job < scenario.burst; ++job) {
      Arrival& arrival = arrivals.emplace_back(
          Arrival{time, scenario.sizes[chance.below(scenario.sizes.size())], space});
      if (!scenario.due.empty())
        arrival.deadline = arrival.size * chance.between(scenario.due[0], scenario.due[1]);
    }
    time += gap();
  }
  return arrivals;
}

}  // namespace skep::sim
