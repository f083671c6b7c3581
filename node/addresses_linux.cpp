#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "node/addresses.hpp"
#include "wire/expected.hpp"
#include "wire/file.hpp"
#include "wire/text.hpp"

namespace skep::node {
namespace {

/// Each one makes an invitation longer, and a dead one delays pairing.
constexpr std::size_t kMostAddresses = 5;

enum class Rank { default_route, other, host_name, bridge, loopback };

bool is_wildcard(const wire::Address& address) {
  return address.host == "0.0.0.0" || address.host == "::";
}

bool has_default_route(const std::string& interface) {
  auto table = wire::attempt([] { return wire::File::open("/proc/net/route").read_to_end(); });
  return table && table->find("\n" + interface + "\t00000000\t") != std::string::npos;
}

Rank rank_of(const ifaddrs& entry) {
  const std::string name = entry.ifa_name;
  if ((entry.ifa_flags & IFF_LOOPBACK) != 0) return Rank::loopback;
  if (has_default_route(name)) return Rank::default_route;
  constexpr auto kBridges = std::to_array<std::string_view>(
      {"docker", "br-", "veth", "virbr", "lxc", "lxd", "cni", "podman"});
  const bool bridge =
      std::ranges::any_of(kBridges, [&](auto prefix) { return name.starts_with(prefix); });
  return bridge ? Rank::bridge : Rank::other;
}

}  // namespace

std::vector<std::string> public_addresses(const wire::Address& bound) {
  if (!is_wildcard(bound)) return {bound.text()};
  std::multimap<Rank, std::string> hosts;
  ifaddrs* first = nullptr;
  getifaddrs(&first);
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET ||
        (entry->ifa_flags & IFF_UP) == 0) {
      continue;
    }
    std::array<char, INET_ADDRSTRLEN> host{};
    inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr,
              host.data(), host.size());
    hosts.emplace(rank_of(*entry), host.data());
  }
  if (hosts.size() > hosts.count(Rank::loopback)) hosts.erase(Rank::loopback);
  // A name outlives a change of address, whether the router's DNS or multicast DNS answers for it.
  std::array<char, 256> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  if (const std::string name = buffer.data();
      wire::attempt([&] { return wire::Address::parse(name); })) {
    hosts.emplace(Rank::host_name, name);
    if (name.find('.') == std::string::npos) hosts.emplace(Rank::host_name, name + ".local");
  }

  std::vector<std::string> addresses;
  for (const auto& [rank, host] : hosts) {
    if (addresses.size() < kMostAddresses)
      addresses.push_back(wire::Address{host, bound.port}.text());
  }
  return addresses;
}

std::string own_address(const wire::Address& bound) {
  if (!is_wildcard(bound)) return bound.text();
  return wire::Address{bound.is_ipv6() ? "::1" : "127.0.0.1", bound.port}.text();
}

}  // namespace skep::node
