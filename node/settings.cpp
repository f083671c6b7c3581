#include "node/settings.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "client/client.hpp"
#include "jobs/process_linux.hpp"
#include "roles/machine.hpp"

namespace skep::node {
namespace {

using client::Role;

constexpr std::int64_t kDefaultCacheBytes = std::int64_t{4} << 30;
/// Half of what a 32-bit process can address at best.
constexpr std::int64_t kMostMemoryOn32Bits = 1 << 30;

std::vector<Role> parse_roles(const std::string& text) {
  std::vector<Role> roles;
  for (const std::string& name : wire::split(text, ',')) {
    const auto role = wire::attempt([&] { return wire::from_value<Role>(name); });
    if (!role || name == "coordinator") {
      throw wire::BadInput(
          fmt::format("'{}' is not a role; they are client, executer, composer and space",
                      wire::printable(name)));
    }
    roles.push_back(wire::from_value<Role>(name));
  }
  return roles;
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

constexpr auto kSettings = std::to_array<Setting>({
    {"name", "NAME", "This device's name in the grid, set when it pairs (default: the host's name)",
     [](Settings& s, const std::string& text) {
       client::require_plain_name("a device's name", text);
       s.name = text;
     }},
    {"slots", "N", "Tasks to run at once (default: the cores); 0 runs none but still composes",
     [](Settings& s, const std::string& text) { s.slots = wire::parse_integer(text, 0, 4096); }},
    {"roles", "LIST", "Pin the roles: any of executer, composer, space and client, with commas",
     [](Settings& s, const std::string& text) { s.roles = parse_roles(text); }},
    {"allow-commands", "", "Run the commands that paired devices post with `skep run`",
     [](Settings& s, const std::string& text) { s.allow_commands = parse_switch(text); }},
    {"memory", "SIZE", "Memory for tasks, all together (default: half of the machine's)",
     [](Settings& s, const std::string& text) { s.memory = parse_at_least(text, 32 << 20); }},
    {"disk", "SIZE", "The most that the cache of inputs may hold (default: 4G between tasks)",
     [](Settings& s, const std::string& text) { s.disk = parse_at_least(text, 1 << 20); }},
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

Device::Profile profile_of(const Settings& settings, bool is_server) {
  const roles::Machine machine = roles::probe_machine();
  Device::Profile profile{.lease = settings.lease};
  client::Abilities& abilities = profile.abilities;
  abilities = {.slots = settings.slots.value_or(machine.cores),
               .memory = settings.memory.value_or(machine.memory / 2),
               .arch = machine.arch};
  if constexpr (sizeof(void*) < 8) {
    abilities.memory = std::min(abilities.memory, abilities.slots * kMostMemoryOn32Bits);
  }
  for (const auto& [kind, program] : built_in_kernels()) {
    if (kind != client::kCommandKind || settings.allow_commands) abilities.kinds[kind] = 1;
  }
  profile.cache.keep = settings.disk.value_or(kDefaultCacheBytes);
  if (settings.disk) profile.cache.most = *settings.disk;

  const auto wanted = [&](Role role, bool by_default) {
    return settings.roles ? std::ranges::count(*settings.roles, role) > 0 : by_default;
  };
  if (!is_server && wanted(Role::space, false)) {
    throw wire::BadInput("--roles: only `skep serve` can hold a space");
  }
  profile.roles = {Role::client};
  if (wanted(Role::executer, true) && abilities.slots > 0) profile.roles.push_back(Role::executer);
  if (wanted(Role::composer, is_server || abilities.slots == 0))
    profile.roles.push_back(Role::composer);
  if (is_server) profile.roles.push_back(Role::space);
  return profile;
}

jobs::KernelPrograms built_in_kernels() {
  const std::filesystem::path self = jobs::own_program();
  const std::vector<std::string> numerical{self.parent_path() / "skep-kernel"};
  return {{"factor", numerical},
          {"fft", numerical},
          {"matmul", numerical},
          {client::kCommandKind, {self, std::string(kCommandKernelWord)}}};
}

}  // namespace skep::node
