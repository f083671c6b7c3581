#include "formats/bar_chart.hpp"

#include <algorithm>
#include <cmath>

#include "formats/plot_axis.hpp"
#include "formats/svg.hpp"

namespace skep::formats {
namespace {

constexpr double kChartLeft = 72;
constexpr double kChartRight = 1130;
constexpr double kChartTop = 76;
constexpr double kChartBottom = 400;

std::string bar(double x, double y, double width, double height, std::size_t series) {
  // Past the palette's end, the colours come again paler.
  return fmt::format(
      "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\" "
      "opacity=\"{}\"/>\n",
      x, y, width, height, kColours[series % kColours.size()], series < kColours.size() ? 1 : 0.45);
}

}  // namespace

std::string bar_chart_svg(const BarChart& chart) {
  double most = 0;
  for (const BarChart::Group& group : chart.groups)
    most = std::max(most, std::ranges::max(group.values));
  const Axis axis = linear_axis(0, most * 1.05);
  const auto y_of = [&](double value) {
    return std::lerp(kChartBottom, kChartTop, axis.fraction(value));
  };

  std::string body = svg_text(kChartLeft, 30, R"(font-size="17" font-weight="bold")",
                              Caption(chart.title, 100).xml);
  body += svg_text(-(kChartTop + kChartBottom) / 2, 22,
                   R"svg(transform="rotate(-90)" text-anchor="middle" font-size="13")svg",
                   Caption(chart.quantity, 44).xml);
  for (const Tick& tick : axis.ticks) {
    body += fmt::format("<path d=\"M{} {:.1f}H{}\" stroke=\"#e2e2e2\"/>\n", kChartLeft - 4,
                        y_of(tick.value), kChartRight);
    body += svg_text(kChartLeft - 8, y_of(tick.value) + 4, R"(text-anchor="end")", tick.label);
  }
  double legend = kChartLeft;
  for (std::size_t series = 0; series < chart.series.size(); ++series) {
    const Caption name(chart.series[series], 16);
    body += bar(legend, 48, 11, 11, series) + svg_text(legend + 15, 58, "", name.xml);
    legend += name.width + 22;
  }
  const double pitch = (kChartRight - kChartLeft) / static_cast<double>(chart.groups.size());
  double left = kChartLeft;
  for (const BarChart::Group& group : chart.groups) {
    const double width = 0.8 * pitch / static_cast<double>(group.values.size());
    for (std::size_t series = 0; series < group.values.size(); ++series) {
      const double top = y_of(group.values[series]);
      body += bar(left + 0.1 * pitch + static_cast<double>(series) * width, top, 0.92 * width,
                  kChartBottom - top, series);
    }
    double line = kChartBottom + 2;
    for (const std::string& label : group.labels)
      body +=
          svg_text(left + pitch / 2, line += 16, R"(text-anchor="middle")", Caption(label, 20).xml);
    left += pitch;
  }
  return svg_document(1150, 450, chart.title, body);
}

}  // namespace skep::formats
