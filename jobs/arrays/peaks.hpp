#pragma once

// An FFT's answer as people read it. All of it comes from the parts' values: no blob is fetched.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/work.hpp"
#include "formats/plot.hpp"

namespace skep::jobs {

struct Peak {
  /// The index in the transform.
  std::int64_t bin = 0;
  /// In Hz and seconds if the rate is known, else in cycles per sample and samples.
  /// Only a complex signal has negative frequencies. A period is always positive.
  double frequency = 0;
  double period = 0;
  /// Of the wave that this bin stands for, in the signal's own unit.
  double amplitude = 0;
  SKEP_FIELDS(bin, frequency, period, amplitude)
};

struct SignalPeaks {
  /// The column's name, or else `signal N`, from 1.
  std::string name;
  /// False if the transform holds NaN or infinities. It then has no peaks.
  bool finite = true;
  /// The strongest first: local maxima apart from the mean, and from rounding noise.
  std::vector<Peak> peaks;
  SKEP_FIELDS(name, finite, peaks)
};

struct Peaks {
  std::int64_t length = 0;
  std::optional<double> rate;
  std::string frequency_unit;
  std::string period_unit;
  std::vector<SignalPeaks> signals;
  /// How many more signals there are. Only the first few are searched.
  std::int64_t signals_left_out = 0;
  SKEP_FIELDS(length, rate, frequency_unit, period_unit, signals, signals_left_out)
};

/// Takes the order's arguments and all parts of the answer.
Peaks find_peaks(const wire::Value& args, std::span<const client::Part> parts);

/// A table for each signal, ready to print.
std::string peaks_table(const Peaks& peaks);

formats::Spectrum spectrum_of(const wire::Value& args, std::span<const client::Part> parts);

/// The spectrum as an SVG picture, with its peaks marked.
std::string plot_spectrum(const wire::Value& args, std::span<const client::Part> parts);

}  // namespace skep::jobs
