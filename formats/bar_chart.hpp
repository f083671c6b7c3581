#pragma once

#include <string>
#include <vector>

namespace skep::formats {

struct BarChart {
  struct Group {
    /// Each is a line under the group.
    std::vector<std::string> labels;
    /// One for each series: finite, and not negative.
    std::vector<double> values;
  };

  std::string title;
  std::string quantity;
  std::vector<std::string> series;
  std::vector<Group> groups;
};

/// A self-contained SVG picture. Any text is safe to pass.
std::string bar_chart_svg(const BarChart& chart);

}  // namespace skep::formats
