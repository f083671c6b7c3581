#pragma once

// The front end of the "fft" kind. peaks.hpp reads the answer in other ways.

#include "formats/write.hpp"
#include "jobs/front_end.hpp"

namespace skep::jobs {

inline constexpr std::string_view kFftKind = "fft";

/// The user's choices, each named for its option.
struct FftOptions {
  bool inverse = false;
  /// 0 transforms each column and 1 each row. Unset is 0, except that a single row is one signal.
  std::optional<int> axis;
  /// Samples a second, in place of what the file says.
  std::optional<double> rate;
  SKEP_FIELDS(inverse, axis, rate)
};

/// What is to be computed.
struct Transform {
  std::int64_t signals = 0;
  std::int64_t length = 0;
  /// Of the input. The answer is complex.
  formats::Element element = formats::Element::float64;
  bool inverse = false;
  /// The answer has a column for each of several signals, instead of a row.
  bool interleaved = false;
  SKEP_FIELDS(signals, length, element, inverse, interleaved)

  /// Negative frequencies mirror the positive ones.
  [[nodiscard]] bool is_real() const { return element != formats::Element::complex128; }
};

/// The order's arguments. Its inputs are blocks that hold one signal after another.
struct FftArgs {
  Transform transform;
  std::optional<double> rate;
  /// The input's file name, for the plot.
  std::string source;
  /// Of the signals that are outlined, if they have any.
  std::vector<std::string> names;
  SKEP_FIELDS(transform, rate, source, names)
};

/// The job that computes NumPy's `fft` or `ifft` of `array`. `name` is for messages.
/// Several columns are copied into `scratch_folder`, which must outlive the draft.
/// Throws `wire::BadInput` if the options do not suit the array.
Draft draft_fft(const formats::Array& array, std::string_view name, const FftOptions& options,
                const std::string& scratch_folder);

/// The array's data, column after column. It may lie in `scratch_folder`.
wire::Content transposed(const formats::Array& array, const std::string& scratch_folder);

/// Writes the transform, given the order's arguments and all parts of the answer.
/// Only Matrix Market needs a file that can seek.
void write_fft(const wire::Value& args, std::span<const client::Part> parts, PieceReader& reader,
               formats::Format format, const wire::File& file);

}  // namespace skep::jobs
