#pragma once

#include <string>
#include <vector>

namespace skep::formats {

struct PlotPoint {
  double frequency = 0;
  double amplitude = 0;
};

/// The spectrum of one signal.
struct PlotSeries {
  /// Shown in the legend, which appears when there are several series.
  std::string name;
  /// By rising frequency, and no more than a few thousand. Those that are not finite are skipped.
  std::vector<PlotPoint> points;
  /// Each is marked, and labelled with its frequency where there is room, the strongest first.
  std::vector<PlotPoint> peaks;
};

struct Spectrum {
  std::string title;
  /// Such as `Hz` or `cycles per sample`.
  std::string frequency_unit;
  /// Empty if the signal's unit is unknown.
  std::string amplitude_unit;
  std::vector<PlotSeries> series;
};

/// A self-contained SVG picture. Amplitudes are linear, not decibels, and frequencies may be
/// negative; the scales are chosen to suit the data. Any text is safe to pass.
std::string spectrum_svg(const Spectrum& spectrum);

}  // namespace skep::formats
