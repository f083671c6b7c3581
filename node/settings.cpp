#include "node/settings.hpp"

#include <fmt/core.h>

#include <cmath>
#include "client/client.hpp"
#include "wire/json.hpp"
#include "worker/calibration.hpp"

namespace skep::node {
namespace {

using client::Role;

constexpr std::int64_t kDefaultCacheBytes = std::int64_t{4} << 30;
/// Half of what a 32-bit process can address at best.
constexpr std::int64_t kMostMemoryOn32Bits = 1 << 30;
constexpr std::int64_t kLeastMemoryPerSlot = 32 << 20;

std::vector<Role> parse_roles(const std::string& text) {
  std::vector<Role> roles;
  for (const std::string& name : wire::split(text, ',')) {
    const auto role = wire::attempt([&] { return wire::from_value<Role>(name); });
    if (!role) {
      throw wire::BadInput(fmt::format(
          "'{}' is not a role; they are client, executer, composer, space and coordinator",
          wire::printable(name)));
    }
    roles.push_back(wire::from_value<Role>(name));
  }
  return roles;
}

client::Location parse_location(const std::string& text) {
  const wire::Value numbers = wire::parse_json("[" + text + "]").value_or(wire::List());
  std::vector<double> degrees;
  for (const wire::Value& number : numbers.as<wire::List>()) {
    const auto* whole = number.get_if<std::int64_t>();
    degrees.push_back(whole != nullptr ? static_cast<double>(*whole) : number.as<double>());
  }
  if (degrees.size() != 2 || !(std::abs(degrees[0]) <= 90 && std::abs(degrees[1]) <= 180))
    throw wire::BadInput("it is degrees north and east, such as 48.14,11.58");
  return {degrees[0], degrees[1]};
}

bool parse_switch(const std::string& text) {
  if (text != "true" && text != "false") throw wire::BadInput("it is either true or false");
  return text == "true";
}

std::int64_t parse_at_least(const std::string& text, std::int64_t least) {
  const std::int64_t bytes = wire::parse_size(text);
  if (bytes < least)
    throw wire::BadInput(fmt::format("it is at least {}", wire::format_size(least)));
  return bytes;
}

std::map<std::string, bool> pinned_roles(const Settings& settings, Standing standing) {
  std::map<std::string, bool> pinned;
  if (settings.roles) {
    for (const Role role : {Role::executer, Role::composer, Role::space}) {
      pinned[std::string(wire::name_of(role))] = std::ranges::count(*settings.roles, role) > 0;
    }
  }
  if (standing == Standing::worker && (!settings.hosts.empty() || pinned["space"])) {
    throw wire::BadInput("only `skep serve` can hold a space");
  }
  if (standing == Standing::root || !settings.hosts.empty()) pinned["space"] = true;
  // The root composes even while it is paused, or every job would wait for it.
  if (standing == Standing::root || settings.slots == 0) pinned.try_emplace("composer", true);
  if (settings.slots == 0) pinned["executer"] = false;
  return pinned;
}

constexpr auto kSettings = std::to_array<Setting>({
    {"name", "NAME", "This device's name in the grid, set when it pairs (default: the host's name)",
     [](Settings& s, const std::string& text) {
       client::require_plain_name("a device's name", text);
       s.name = text;
     }},
    {"slots", "N", "Tasks to run at once (default: the cores); 0 runs none but still composes",
     [](Settings& s, const std::string& text) { s.slots = wire::parse_integer(text, 0, 4096); }},
    {"roles", "LIST",
     "Pin the roles: any of executer, composer, space, coordinator and client, with commas",
     [](Settings& s, const std::string& text) { s.roles = parse_roles(text); }},
    {"allow-commands", "", "Run the commands that paired devices post with `skep run`",
     [](Settings& s, const std::string& text) { s.allow_commands = parse_switch(text); }},
    {"kernel", "PROGRAM",
     "Also run the kinds of this program, built with Skep's library; may be repeated",
     [](Settings& s, const std::string& text) { s.kernels.push_back(text); }, true},
    {"memory", "SIZE", "Memory for tasks, all together (default: half of the machine's)",
     [](Settings& s, const std::string& text) { s.memory = parse_at_least(text, 32 << 20); }},
    {"disk", "SIZE", "The most that the cache of inputs may hold (default: 4G between tasks)",
     [](Settings& s, const std::string& text) { s.disk = parse_at_least(text, 1 << 20); }},
    {"cpu", "PERCENT", "Each slot's share of a core (default: 100)",
     [](Settings& s, const std::string& text) {
       s.cpu_share =
           wire::parse_positive(text.ends_with('%') ? text.substr(0, text.size() - 1) : text) / 100;
       if (s.cpu_share < 0.01 || s.cpu_share > 1) throw wire::BadInput("it is from 1 to 100");
     }},
    {"on-battery", "", "Work while unplugged too, until the charge is down to 20%",
     [](Settings& s, const std::string& text) { s.rules.on_battery = parse_switch(text); }},
    {"max-temp", "C", "Take no new tasks at this temperature, until it has cooled (default: 90)",
     [](Settings& s, const std::string& text) {
       s.rules.max_temperature = wire::parse_positive(text);
       if (s.rules.max_temperature < 30 || s.rules.max_temperature > 150)
         throw wire::BadInput("it is from 30 to 150");
     }},
    {"hours", "FROM-TO", "Work only between these local times, such as 22:00-07:00",
     [](Settings& s, const std::string& text) { s.rules.hours = roles::Hours::parse(text); }},
    {"idle-exit", "DURATION", "Exit after this long without a task",
     [](Settings& s, const std::string& text) { s.idle_exit = wire::parse_duration(text); }},
    {"weights", "ROLE:NAME=W,...",
     "The weights of one role's score, which sum to 1; see `skep devices --explain`",
     [](Settings& s, const std::string& text) { roles::set_weights(s.rules.weights, text); }, true},
    {"hosts", "work|results",
     "On a server: hold new jobs' tasks, or their results (default: tasks, if its score allows)",
     [](Settings& s, const std::string& text) {
       if (text != "work" && text != "results") throw wire::BadInput("it is work or results");
       s.hosts = text;
     }},
    {"location", "LAT,LON", "Where it is, in degrees; a hint until its links are measured",
     [](Settings& s, const std::string& text) { s.location = parse_location(text); }},
    {"geoip", "FILE", "On the root: a MaxMind database, for the locations that devices do not give",
     [](Settings& s, const std::string& text) { s.geoip = text; }},
    {"no-coordinators", "", "On the root: appoint none. On another server: never be one",
     [](Settings& s, const std::string& text) { s.no_coordinators = parse_switch(text); }},
    {"lease", "DURATION", "How soon others take over its work if it vanishes (default: 10s)",
     [](Settings& s, const std::string& text) {
       s.lease = wire::parse_duration(text);
       if (s.lease < std::chrono::seconds(1) || s.lease > std::chrono::days(1)) {
         throw wire::BadInput("it is between 1s and 24h");
       }
     }},
});

}  // namespace

std::span<const Setting> all_settings() { return kSettings; }

Device::Profile profile_of(const Settings& settings, Standing standing,
                           const roles::Reading& machine) {
  Device::Profile profile{.lease = settings.lease, .memory_cap = settings.memory};
  client::Abilities& abilities = profile.abilities;
  abilities = {.memory = settings.memory.value_or(machine.memory / 2), .arch = machine.arch};
  abilities.slots = settings.slots.value_or(
      std::clamp<std::int64_t>(abilities.memory / kLeastMemoryPerSlot, 1, machine.cores));
  if constexpr (sizeof(void*) < 8) {
    abilities.memory = std::min(abilities.memory, abilities.slots * kMostMemoryOn32Bits);
  }
  for (const auto& [kind, program] : built_in_kernels()) {
    if (kind != worker::kCalibrationKind &&
        (kind != client::kCommandKind || settings.allow_commands)) {
      abilities.kinds[kind] = 1;
    }
  }
  // A link delivers about four fifths of its nominal megabits.
  profile.performance.bandwidth = machine.bandwidth * 1e5;
  profile.cache.keep = settings.disk.value_or(kDefaultCacheBytes);
  if (settings.disk) profile.cache.most = *settings.disk;

  roles::Rules& rules = profile.rules.emplace(settings.rules);
  rules.slots = abilities.slots;
  rules.yields = !settings.slots;
  rules.pinned = pinned_roles(settings, standing);
  profile.hosts_results = settings.hosts == "results";
  profile.hosts_work = standing != Standing::worker && !profile.hosts_results;
  profile.place = {
      .location = settings.location,
      .may_coordinate =
          standing == Standing::further_server && !settings.no_coordinators &&
          (!settings.roles || std::ranges::count(*settings.roles, Role::coordinator) > 0),
      .surveying = {!settings.no_coordinators,
                    settings.geoip.empty() ? nullptr : coordinator::open_atlas(settings.geoip)}};
  return profile;
}

}  // namespace skep::node
