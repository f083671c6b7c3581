#include "formats/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "formats/plot_axis.hpp"
#include "formats/svg.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

/// A rectangle on the picture, in pixels from its top left corner.
struct Box {
  double left, top, right, bottom;

  [[nodiscard]] bool overlaps(const Box& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

constexpr int kPictureWidth = 960;
constexpr int kPictureHeight = 540;
constexpr Box kFrame{.left = 88, .top = 72, .right = 928, .bottom = 480};

bool is_drawable(const PlotPoint& point) {
  return std::isfinite(point.frequency) && std::isfinite(point.amplitude);
}

/// The extremes of everything that is to be drawn.
struct Extent {
  explicit Extent(const Spectrum& spectrum) {
    for (const PlotSeries& series : spectrum.series) {
      for (const PlotPoint& point : series.points) include(point);
      for (const PlotPoint& peak : series.peaks) include(peak);
    }
  }

  void include(const PlotPoint& point) {
    if (!is_drawable(point)) return;
    lowest = std::min(lowest, point.frequency);
    highest = std::max(highest, point.frequency);
    if (point.frequency > 0) lowest_positive = std::min(lowest_positive, point.frequency);
    if (point.amplitude > strongest.amplitude) strongest = point;
    amplitudes.push_back(point.amplitude);
  }

  double lowest = std::numeric_limits<double>::infinity();
  double lowest_positive = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  PlotPoint strongest;
  std::vector<double> amplitudes;
};

/// Logarithmic when the strongest peak would otherwise be squeezed against the left edge, as in
/// most recordings.
Axis frequency_axis(const Extent& extent) {
  if (extent.amplitudes.empty()) return linear_axis(0, 1);
  const double peak = extent.strongest.frequency;
  if (extent.lowest >= 0 && peak > 0 && peak < extent.highest / 30) {
    const double low = std::min(extent.lowest_positive, peak * 0.8);
    return logarithmic_axis(low, extent.highest);
  }
  return linear_axis(std::min(extent.lowest, 0.0), extent.highest);
}

/// Logarithmic when most of the spectrum would otherwise lie flat on the floor. Rounding noise, far
/// below any measurement, does not count: pure tones look best on a linear axis.
Axis amplitude_axis(Extent extent) {
  const double top = extent.strongest.amplitude;
  if (top < 1e-290 || top > 1e290) return linear_axis(0, top);
  std::sort(extent.amplitudes.begin(), extent.amplitudes.end());
  const double median = extent.amplitudes[extent.amplitudes.size() / 2];
  if (median > top / 100 || median < top * 1e-9) return linear_axis(0, top * 1.12);
  const double floor = std::max(extent.amplitudes[extent.amplitudes.size() / 50], median / 100);
  const double low = std::pow(10.0, std::floor(std::log10(floor)));
  return logarithmic_axis(low, top * std::pow(top / low, 0.1));
}

class Drawing {
 public:
  Drawing(const Spectrum& spectrum, const Extent& extent)
      : spectrum_(spectrum), across_(frequency_axis(extent)), up_(amplitude_axis(extent)) {
    draw_grid();
    draw_captions();
    draw_legend();
    // The first series goes on top.
    for (std::size_t i = spectrum.series.size(); i-- > 0;) draw_curve(i);
    draw_peaks();
    if (extent.amplitudes.empty()) {
      draw_text(kMiddleX, kMiddleY, R"(text-anchor="middle")", "No finite values to show");
    }
  }

  [[nodiscard]] std::string svg() const {
    return svg_document(kPictureWidth, kPictureHeight, spectrum_.title, body_);
  }

 private:
  static constexpr double kMiddleX = (kFrame.left + kFrame.right) / 2;
  static constexpr double kMiddleY = (kFrame.top + kFrame.bottom) / 2;

  static std::string_view colour(std::size_t series) { return kColours[series % kColours.size()]; }

  [[nodiscard]] double x_of(double frequency) const {
    return std::lerp(kFrame.left, kFrame.right, across_.fraction(frequency));
  }

  [[nodiscard]] double y_of(double amplitude) const {
    return std::lerp(kFrame.bottom, kFrame.top, up_.fraction(amplitude));
  }

  [[nodiscard]] bool shows(const PlotPoint& point) const {
    return is_drawable(point) && point.frequency >= across_.low;
  }

  void draw_text(double x, double y, std::string_view attributes, std::string_view xml) {
    body_ += svg_text(x, y, attributes, xml);
  }

  void draw_line(const Box& ends, std::string_view stroke, int width = 1) {
    body_ += fmt::format(
        "<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\" stroke-width=\"{}\"/>\n", ends.left,
        ends.top, ends.right, ends.bottom, stroke, width);
  }

  void draw_grid() {
    for (const Tick& tick : across_.ticks) {
      const double x = x_of(tick.value);
      draw_line({x, kFrame.top, x, kFrame.bottom + 4}, "#e2e2e2");
      draw_text(x, kFrame.bottom + 19, R"(text-anchor="middle")", tick.label);
    }
    for (const Tick& tick : up_.ticks) {
      const double y = y_of(tick.value);
      draw_line({kFrame.left - 4, y, kFrame.right, y}, "#e2e2e2");
      draw_text(kFrame.left - 8, y + 4, R"(text-anchor="end")", tick.label);
    }
    draw_line({kFrame.left, kFrame.top, kFrame.left, kFrame.bottom}, "#555");
    draw_line({kFrame.left, kFrame.bottom, kFrame.right, kFrame.bottom}, "#555");
  }

  static std::string axis_name(std::string name, const std::string& unit, const Axis& axis) {
    if (!unit.empty()) name += fmt::format(" ({})", Caption(unit, 36).xml);
    return axis.logarithmic ? name + ", log scale" : name;
  }

  void draw_captions() {
    draw_text(kFrame.left, 32, R"(font-size="17" font-weight="bold")",
              Caption(spectrum_.title, 72).xml);
    draw_text(kMiddleX, kFrame.bottom + 44, R"(text-anchor="middle" font-size="13")",
              axis_name("Frequency", spectrum_.frequency_unit, across_));
    draw_text(-kMiddleY, 22, R"svg(transform="rotate(-90)" text-anchor="middle" font-size="13")svg",
              axis_name("Amplitude", spectrum_.amplitude_unit, up_));
  }

  void draw_legend() {
    if (spectrum_.series.size() < 2) return;
    constexpr double kY = kFrame.top - 14;
    constexpr double kRoomForRest = 80;
    double x = kFrame.left;
    for (std::size_t i = 0; i < spectrum_.series.size(); ++i) {
      const Caption name(spectrum_.series[i].name, 20);
      const std::size_t rest = spectrum_.series.size() - i;
      const double end = x + 20 + name.width;
      if (i == kColours.size() || end > kFrame.right - (rest > 1 ? kRoomForRest : 0)) {
        return draw_text(x, kY, R"(font-style="italic")", fmt::format("and {} more", rest));
      }
      draw_line({x, kY - 4, x + 15, kY - 4}, colour(i), 3);
      draw_text(x + 20, kY, R"(text-anchor="start")", name.xml);
      x = end + 12;
    }
  }

  void draw_curve(std::size_t series) {
    // A line through a handful of points would suggest values between them.
    constexpr std::size_t kMostStems = 32;
    const bool as_stems = spectrum_.series[series].points.size() <= kMostStems;
    std::string points;
    for (const PlotPoint& point : spectrum_.series[series].points) {
      if (!shows(point)) continue;
      if (as_stems) {
        const double x = x_of(point.frequency);
        draw_line({x, kFrame.bottom, x, y_of(point.amplitude)}, colour(series), 2);
        continue;
      }
      points += fmt::format("{:.1f},{:.1f} ", x_of(point.frequency), y_of(point.amplitude));
    }
    if (as_stems) return;
    body_ += fmt::format(
        "<polyline fill=\"none\" stroke=\"{}\" stroke-width=\"1.2\" stroke-linejoin=\"round\" "
        "stroke-opacity=\"{}\" points=\"{}\"/>\n",
        colour(series), spectrum_.series.size() > 1 ? 0.75 : 1, points);
  }

  void draw_peaks() {
    std::vector<PlotPoint> peaks;
    for (std::size_t i = spectrum_.series.size(); i-- > 0;) {
      for (const PlotPoint& peak : spectrum_.series[i].peaks) {
        if (!shows(peak)) continue;
        const double x = x_of(peak.frequency);
        const double y = y_of(peak.amplitude);
        body_ += fmt::format(
            "<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3.5\" fill=\"{}\" stroke=\"#fff\"/>\n", x, y,
            colour(i));
        taken_.push_back({x - 3, y - 3, x + 3, y + 3});
        peaks.push_back(peak);
      }
    }
    std::sort(peaks.begin(), peaks.end(),
              [](const PlotPoint& a, const PlotPoint& b) { return a.amplitude > b.amplitude; });
    constexpr std::size_t kMostLabels = 8;
    for (std::size_t i = 0; i < peaks.size() && labelled_.size() < kMostLabels; ++i)
      label_peak(peaks[i]);
  }

  /// Tries above the mark, then to its right and left. A label that fits nowhere is left out.
  void label_peak(const PlotPoint& peak) {
    constexpr std::size_t kLongestUnit = 4;
    std::string text = short_number(peak.frequency, 4);
    const std::string& unit = spectrum_.frequency_unit;
    if (!unit.empty() && unit.size() <= kLongestUnit) text += " " + unit;
    if (std::find(labelled_.begin(), labelled_.end(), text) != labelled_.end()) return;
    const Caption label(text, 24);
    const double x = x_of(peak.frequency);
    const double y = y_of(peak.amplitude);
    for (const double left : {x - label.width / 2, x + 4, x - 4 - label.width}) {
      const Box box{left, y - 21, left + label.width, y - 6};
      // A label to one side must also be clear below, or it seems to belong to the mark there.
      const bool is_centred = box.left < x && x < box.right;
      const Box room{box.left, box.top, box.right, box.bottom + (is_centred ? 0 : 16)};
      const auto collides = [&](const Box& other) { return room.overlaps(other); };
      if (box.left < kFrame.left || box.right > kPictureWidth) continue;
      if (std::any_of(taken_.begin(), taken_.end(), collides)) continue;
      body_ += fmt::format(
          "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"15\" fill=\"#fff\" "
          "opacity=\"0.8\"/>\n",
          box.left, box.top, label.width);
      draw_text(left + label.width / 2, y - 9, R"(text-anchor="middle")", label.xml);
      taken_.push_back(box);
      labelled_.push_back(text);
      return;
    }
  }

  const Spectrum& spectrum_;
  Axis across_;
  Axis up_;
  std::string body_;
  /// Marks and labels that a further label must not cover.
  std::vector<Box> taken_;
  std::vector<std::string> labelled_;
};

}  // namespace

std::string spectrum_svg(const Spectrum& spectrum) {
  return Drawing(spectrum, Extent(spectrum)).svg();
}

}  // namespace skep::formats
