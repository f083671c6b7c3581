#include "coordinator/survey.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <random>

#include "coordinator/atlas.hpp"
#include "wire/file.hpp"

namespace skep::coordinator {
namespace {

using Names = std::vector<std::string>;

/// A name's first letter is its site, and a second letter "s" makes it a server.
std::vector<Site> measured(const Names& names, double between_sites, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<Site> sites;
  for (const std::string& name : names) {
    Site& site = sites.emplace_back(Site{name, name[1] == 's', {.may_coordinate = true}});
    // Some are on a cable, and some on poor Wi-Fi.
    const bool wireless = !site.server && random() % 2 == 0;
    for (const std::string& server : names) {
      if (server[1] != 's' || server == name) continue;
      const double local = static_cast<double>(random() % 1000) * (wireless ? 5e-6 : 1e-6);
      site.whereabouts.links[server] = {local + (server[0] == name[0] ? 0 : between_sites),
                                        wireless ? 3e6 : 100e6};
    }
  }
  return sites;
}

std::vector<Names> members_of(const client::Topology& topology) {
  std::vector<Names> all;
  all.reserve(topology.clusters.size());
  for (const client::Cluster& cluster : topology.clusters) all.push_back(cluster.members);
  return all;
}

TEST_CASE("sites become clusters, and a LAN of cables and Wi-Fi stays one with no coordinator") {
  const Names names{"hs", "h1", "h2", "h3", "os", "os2", "o1", "o2", "as", "a1"};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const client::Topology spread = lay_out(survey_of(measured(names, 0.03, seed)));
    REQUIRE(members_of(spread) ==
            std::vector<Names>{{"hs", "h1", "h2", "h3"}, {"os", "os2", "o1", "o2"}, {"as", "a1"}});
    CHECK_FALSE(spread.clusters[0].coordinator.has_value());
    CHECK(spread.clusters[2].coordinator == "as");
    CHECK(spread.routes.empty());
    CHECK(members_of(lay_out(survey_of(measured(names, 0, seed)))) == std::vector<Names>(1, names));
  }
}

TEST_CASE("a device that is near but has a far narrower link is set apart") {
  std::vector<Site> sites = measured({"hs", "hs2", "h1", "h2"}, 0);
  for (auto& [server, link] : sites[3].whereabouts.links) link.bandwidth = 100e3;
  CHECK(members_of(lay_out(survey_of(sites))) == std::vector<Names>{{"hs", "hs2", "h1"}, {"h2"}});
}

TEST_CASE("the server nearest the root coordinates, and keeps that until it fails or is reviewed") {
  std::vector<Site> sites = measured({"hs", "os1", "os2", "os3", "o1"}, 0.05);
  const auto delays_to_root = [&](std::array<double, 3> milliseconds) {
    for (std::size_t server = 0; server < 3; ++server)
      sites[server + 1].whereabouts.links["hs"].round_trip = milliseconds[server] / 1000;
    Survey survey = survey_of(sites);
    std::ranges::fill(survey.graph.transit, kNoLink);
    return survey;
  };
  const client::Topology first = lay_out(delays_to_root({52, 50, 51}));
  CHECK(first.clusters.at(1).coordinator == "os2");
  CHECK(first.clusters[1].alternates == Names{"os3", "os1"});
  CHECK(lay_out(delays_to_root({30, 50, 51}), first).clusters == first.clusters);
  CHECK(lay_out(delays_to_root({49, 50, 51}), first, Tenure::reviewed).clusters[1].coordinator ==
        "os2");
  CHECK(lay_out(delays_to_root({30, 50, 51}), first, Tenure::reviewed).clusters[1].coordinator ==
        "os1");

  sites[2].whereabouts.may_coordinate = false;
  const client::Cluster next = lay_out(delays_to_root({49, 50, 51}), first).clusters[1];
  CHECK(next.coordinator == "os3");
  CHECK(next.appointment == first.clusters[1].appointment + 1);
}

TEST_CASE("a route goes through servers only, when the direct link is missing or clearly slower") {
  std::vector<Site> sites = measured({"hs", "os", "o1", "o2", "o3"}, 0.05);
  sites[2].whereabouts.links["hs"].round_trip.reset();
  sites[3].whereabouts.links["hs"].round_trip = 0.2;
  sites[4].whereabouts.links["hs"].round_trip = 0.001;
  CHECK(lay_out(survey_of(sites)).routes ==
        std::vector<client::Route>{{"o1", "hs", {"os"}}, {"o2", "hs", {"os"}}});
}

TEST_CASE("locations stand in for links only until those are measured") {
  const client::Location munich{48.137, 11.575};
  const client::Location seattle{47.606, -122.332};
  CHECK(kilometres_between({0, 0}, {0, 90}) == doctest::Approx(6373 * 3.14159265 / 2));
  CHECK(kilometres_between(munich, seattle) == doctest::Approx(8480).epsilon(0.005));
  std::vector<Site> sites{{"hs", true, {.location = munich}},
                          {"os", true, {.location = seattle}},
                          {"o1", false, {.location = seattle}},
                          {"new"}};
  CHECK(members_of(lay_out(survey_of(sites))) == std::vector<Names>{{"hs"}, {"os", "o1"}});
  sites[2].whereabouts.links = {{"hs", {0.001}}, {"os", {0.13}}};
  CHECK(members_of(lay_out(survey_of(sites))) == std::vector<Names>{{"hs", "o1"}, {"os"}});
}

TEST_CASE("a link's good news is believed at once, and its bad news in steps") {
  CHECK(smoothed({0.05, 1e6}, {0.01, 5e6}) == client::Proximity{0.01, 5e6});
  const client::Proximity jolted = smoothed({0.001, 100e6}, {0.5, 1e6});
  CHECK(jolted.round_trip < 0.005);
  CHECK(jolted.bandwidth > 50e6);
  CHECK_FALSE(smoothed({0.001}, {}).round_trip.has_value());
}

/// A MaxMind database of one node, which puts the lower half of all IPv4 addresses at one place.
std::string tiny_database(double latitude, double longitude) {
  const auto text = [](const std::string& word) {
    return static_cast<char>(0x40 + word.size()) + word;
  };
  const auto real = [](double number) {
    std::string bytes(1, 0x68);
    for (int shift = 56; shift >= 0; shift -= 8)
      bytes += static_cast<char>(std::bit_cast<std::uint64_t>(number) >> shift);
    return bytes;
  };
  const auto small = [&](const std::string& key, char number) {
    return text(key) + '\xa1' + number;
  };
  const std::string tree("\0\0\x11\0\0\x01", 6);
  const std::string data = '\xe1' + text("location") + '\xe2' + text("latitude") + real(latitude) +
                           text("longitude") + real(longitude);
  const std::string metadata = '\xe9' + text("node_count") + "\xc1\x01" + small("record_size", 24) +
                               small("ip_version", 4) + small("binary_format_major_version", 2) +
                               small("binary_format_minor_version", 0) + text("database_type") +
                               text("City") + text("languages") + std::string("\0\x04", 2) +
                               text("description") + '\xe0' + text("build_epoch") + "\x01\x02\x01";
  return tree + std::string(16, '\0') + data + "\xab\xcd\xefMaxMind.com" + metadata;
}

TEST_CASE("a MaxMind database gives the locations of the addresses that it has") {
  const wire::TempFolder folder;
  wire::File::create(folder / "city.mmdb").write(tiny_database(48.5, 11.25));
  const Atlas atlas = open_atlas(folder / "city.mmdb");
  CHECK(atlas("10.1.2.3") == client::Location{48.5, 11.25});
  for (const char* unknown : {"192.0.2.1", "2001:db8::1", ""})
    CHECK_FALSE(atlas(unknown).has_value());
  wire::File::create(folder / "text").write("not a database");
  CHECK_THROWS_AS(open_atlas(folder / "text"), wire::BadInput);
}

}  // namespace
}  // namespace skep::coordinator
