#include "jobs/arrays/peaks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/plot.hpp"
#include "jobs/arrays/outline.hpp"

namespace skep::jobs {
namespace {

constexpr std::size_t kPeaksPerSignal = 10;
/// Below this share of the strongest bin, a maximum is the transform's own rounding.
constexpr double kRoundingNoise = 1e-12;
/// Within half a semitone of a stronger peak, a maximum is distinct only if the outline falls to
/// half its height between them.
constexpr std::int64_t kShoulderShare = 34;
constexpr double kShoulderDip = 0.5;

std::vector<Outline> outlines_in(std::span<const client::Part> parts) {
  for (const client::Part& part : parts) {
    if (part.pieces.empty()) return wire::from_value<Outlines>(part.value).signals;
  }
  return {};
}

Peak peak_at(const OutlinePoint& point, const FftArgs& args) {
  const Transform& transform = args.transform;
  const auto length = static_cast<double>(transform.length);
  const double frequency =
      static_cast<double>(cycles_of(point.bin, transform)) * args.rate.value_or(1) / length;
  const bool has_mirror_image = transform.is_real() && 2 * point.bin != transform.length;
  const double amplitude = transform.inverse ? point.magnitude : point.magnitude / length;
  return {point.bin, frequency, 1 / std::abs(frequency), amplitude * (has_mirror_image ? 2 : 1)};
}

/// Whether the point at `index` is only the flank or a shoulder of a stronger one in `direction`.
bool leans_on_stronger(std::span<const OutlinePoint> points, std::size_t index, int direction,
                       const Transform& transform) {
  const OutlinePoint point = points[index];
  const std::int64_t reach = std::abs(cycles_of(point.bin, transform)) / kShoulderShare;
  const auto step = static_cast<std::size_t>(direction);
  // The first point is the mean, which hides nothing.
  for (std::size_t i = index + step; i > 0 && i < points.size(); i += step) {
    const OutlinePoint other = points[i];
    // If a stronger bin adjoins this one, the maximum of its band is no further than a band away.
    const std::int64_t limit = std::max(reach, band_of(other.bin, transform).size());
    if (std::abs(other.bin - point.bin) > limit) break;
    if (other.magnitude < point.magnitude * kShoulderDip) break;
    if (other.magnitude > point.magnitude) return true;
    if (other.magnitude == point.magnitude && direction < 0) return true;
  }
  return false;
}

/// Whether the point at `index` adjoins a complex signal's mean, on a slope that rises through it.
bool slopes_through_mean(std::span<const OutlinePoint> points, std::size_t index,
                         const Transform& transform) {
  const std::size_t last = points.size() - 1;
  if (transform.is_real() || last < 4 || (index != 1 && index != last)) return false;
  const double across = points[index == 1 ? last : 1].magnitude;
  const double beyond = points[index == 1 ? last - 1 : 2].magnitude;
  return points[index].magnitude < across && across < beyond;
}

std::vector<Peak> strongest_peaks(const Outline& outline, const FftArgs& args, double noise) {
  const std::vector<OutlinePoint>& points = outline.points;
  std::vector<Peak> peaks;
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (points[i].magnitude > noise && !leans_on_stronger(points, i, -1, args.transform) &&
        !leans_on_stronger(points, i, 1, args.transform) &&
        !slopes_through_mean(points, i, args.transform)) {
      peaks.push_back(peak_at(points[i], args));
    }
  }
  std::stable_sort(peaks.begin(), peaks.end(), [](const Peak& one, const Peak& other) {
    return one.amplitude > other.amplitude;
  });
  peaks.resize(std::min(peaks.size(), kPeaksPerSignal));
  return peaks;
}

SignalPeaks signal_peaks(const Outline& outline, std::size_t index, const FftArgs& args) {
  double strongest = 0;
  for (const OutlinePoint& point : outline.points) strongest = std::max(strongest, point.magnitude);
  const bool is_named = index < args.names.size() && !args.names[index].empty();
  return {.name = is_named ? args.names[index] : fmt::format("signal {}", index + 1),
          .finite = std::isfinite(strongest),
          .peaks = strongest_peaks(outline, args, strongest * kRoundingNoise)};
}

std::string frequency_unit(const FftArgs& args) { return args.rate ? "Hz" : "cycles per sample"; }

std::string signal_table(const SignalPeaks& signal, const Peaks& all) {
  if (!signal.finite) return "no peaks: the transform holds NaN or infinities\n";
  if (signal.peaks.empty()) return "no peaks: the signal is constant\n";
  const std::string frequency = fmt::format("frequency ({})", all.frequency_unit);
  const std::string period = fmt::format("period ({})", all.period_unit);
  const std::size_t period_width = std::max<std::size_t>(period.size(), 12);
  std::string table =
      fmt::format("{}  {:>{}}  {:>12}\n", frequency, period, period_width, "amplitude");
  for (const Peak& peak : signal.peaks) {
    table += fmt::format("{:>{}.7g}  {:>{}.6g}  {:>12.5g}\n", peak.frequency, frequency.size(),
                         peak.period, period_width, peak.amplitude);
  }
  return table;
}

formats::PlotSeries plot_series(const Outline& outline, std::size_t index, const FftArgs& args) {
  const SignalPeaks found = signal_peaks(outline, index, args);
  formats::PlotSeries series{.name = found.name};
  for (const Peak& peak : found.peaks) series.peaks.push_back({peak.frequency, peak.amplitude});
  for (const OutlinePoint& point : outline.points) {
    if (point.bin == 0) continue;
    const Peak peak = peak_at(point, args);
    series.points.push_back({peak.frequency, peak.amplitude});
  }
  // The negative frequencies are the last bins.
  const auto negative = std::find_if(series.points.begin(), series.points.end(),
                                     [](formats::PlotPoint point) { return point.frequency < 0; });
  std::rotate(series.points.begin(), negative, series.points.end());
  return series;
}

}  // namespace

Peaks find_peaks(const wire::Value& args, std::span<const client::Part> parts) {
  const auto fft = wire::from_value<FftArgs>(args);
  Peaks peaks{.length = fft.transform.length,
              .rate = fft.rate,
              .frequency_unit = frequency_unit(fft),
              .period_unit = fft.rate ? "s" : "samples"};
  for (const Outline& outline : outlines_in(parts)) {
    peaks.signals.push_back(signal_peaks(outline, peaks.signals.size(), fft));
  }
  peaks.signals_left_out = fft.transform.signals - std::ssize(peaks.signals);
  return peaks;
}

std::string peaks_table(const Peaks& peaks) {
  std::string text;
  for (const SignalPeaks& signal : peaks.signals) {
    if (!text.empty()) text += '\n';
    text += wire::printable(signal.name) + '\n' + signal_table(signal, peaks);
  }
  if (peaks.signals_left_out > 0) {
    text += fmt::format("\n{} not shown: pick one with --column, or write them all with -o\n",
                        wire::plural(peaks.signals_left_out, "more signal"));
  }
  return text;
}

formats::Spectrum spectrum_of(const wire::Value& args, std::span<const client::Part> parts) {
  const auto fft = wire::from_value<FftArgs>(args);
  formats::Spectrum spectrum{.title = "Spectrum of " + fft.source,
                             .frequency_unit = frequency_unit(fft)};
  for (const Outline& outline : outlines_in(parts)) {
    spectrum.series.push_back(plot_series(outline, spectrum.series.size(), fft));
  }
  if (std::ssize(spectrum.series) < fft.transform.signals) {
    spectrum.title +=
        fmt::format(" (the first {} of {} signals)", spectrum.series.size(), fft.transform.signals);
  }
  return spectrum;
}

std::string plot_spectrum(const wire::Value& args, std::span<const client::Part> parts) {
  return formats::spectrum_svg(spectrum_of(args, parts));
}

}  // namespace skep::jobs
