#include "formats/grid_map.hpp"

#include <cmath>
#include <complex>
#include <map>
#include <numbers>

#include "formats/svg.hpp"

namespace skep::formats {
namespace {

using Point = std::complex<double>;

constexpr double kMapMargin = 24;
constexpr double kMapTitleHeight = 48;
constexpr std::size_t kMostRoutesDrawn = 12;

/// Of the ring on which a cluster's members lie.
double ring_radius(const GridMap::Cluster& cluster) {
  return cluster.others.empty() ? 0
                                : std::max(85.0, 15.0 * static_cast<double>(cluster.others.size()));
}
double outer_radius(const GridMap::Cluster& cluster) { return ring_radius(cluster) + 55; }

Point on_ring(double radius, std::size_t place, std::size_t count, double start) {
  return std::polar(radius, start + 2 * std::numbers::pi * static_cast<double>(place) /
                                        static_cast<double>(count));
}

std::string map_line(Point from, Point to, std::string_view style) {
  return fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" {}/>\n", from.real(), from.imag(),
                     to.real(), to.imag(), style);
}

std::string map_disc(Point centre, double radius, std::string_view colour, double opacity = 1) {
  return fmt::format(
      "<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.1f}\" fill=\"{}\" opacity=\"{}\"/>\n",
      centre.real(), centre.imag(), radius, colour, opacity);
}

/// On a pale ground, so that lines do not run through it.
std::string map_label(Point at, std::string_view text, std::string_view style = "") {
  const Caption caption(text, 24);
  return fmt::format(
             "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"15\" rx=\"3\" "
             "fill=\"#fff\" opacity=\"0.8\"/>\n",
             at.real() - caption.width / 2 - 2, at.imag() - 11.5, caption.width + 4) +
         svg_text(at.real(), at.imag(), fmt::format(R"(text-anchor="middle" {})", style),
                  caption.xml);
}

}  // namespace

std::string grid_map_svg(const GridMap& map) {
  const std::size_t count = map.clusters.size();
  double largest = 0;
  for (const GridMap::Cluster& cluster : map.clusters)
    largest = std::max(largest, outer_radius(cluster));
  const double spread =
      count < 2 ? 0 : (largest + 45) / std::sin(std::numbers::pi / static_cast<double>(count));
  const double side = 2 * (std::max(spread + largest, 220.0) + kMapMargin);
  const double height = count <= 2 ? 2 * (largest + kMapMargin) : side;

  std::string grounds;
  std::string links;
  std::string devices;
  std::map<std::string, Point> places;
  for (std::size_t number = 0; number < count; ++number) {
    const GridMap::Cluster& cluster = map.clusters[number];
    const std::string_view colour = kColours[number % kColours.size()];
    const Point hub = places[cluster.hub] = Point(side / 2, kMapTitleHeight + height / 2) +
                                            on_ring(spread, number, count, std::numbers::pi);
    grounds += map_disc(hub, outer_radius(cluster), colour, 0.1);
    if (cluster.delay) {
      const Point root = places[map.clusters.front().hub];
      links += map_line(root, hub, R"(stroke="#555" stroke-width="2")");
      devices += map_label((root + hub) / 2.0, *cluster.delay);
    }
    for (std::size_t other = 0; other < cluster.others.size(); ++other) {
      const Point place = places[cluster.others[other]] =
          hub + on_ring(ring_radius(cluster), other, cluster.others.size(), -1.3);
      links += map_line(hub, place, fmt::format(R"(stroke="{}" opacity="0.4")", colour));
      devices +=
          map_disc(place, 6, colour) + map_label(place + Point(0, 21), cluster.others[other]);
    }
    devices += map_disc(hub, cluster.role.empty() ? 6 : 11, colour) +
               map_label(hub + Point(0, 26), cluster.hub, R"(font-weight="bold")");
    if (!cluster.role.empty())
      devices += map_label(hub + Point(0, 41), cluster.role, R"(font-style="italic")");
  }
  // Many routes would only hide the clusters.
  const bool shows_routes = !map.routes.empty() && map.routes.size() <= kMostRoutesDrawn;
  for (std::size_t route = 0; shows_routes && route < map.routes.size(); ++route) {
    for (std::size_t hop = 1; hop < map.routes[route].size(); ++hop) {
      links += map_line(places[map.routes[route][hop - 1]], places[map.routes[route][hop]],
                        R"(stroke="#c00" stroke-width="1.5" stroke-dasharray="5 4")");
    }
  }
  std::string body =
      svg_text(kMapMargin, 32, R"(font-size="17" font-weight="bold")", Caption(map.title, 60).xml);
  if (shows_routes)
    body += svg_text(kMapMargin, 50, R"(fill="#c00")", "Dashed: routes through other servers");
  return svg_document(static_cast<int>(side), static_cast<int>(height + kMapTitleHeight), map.title,
                      body + grounds + links + devices);
}

}  // namespace skep::formats
