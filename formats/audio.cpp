#include <fcntl.h>
#include <fmt/core.h>
#include <sndfile.h>

#include <memory>
#include <vector>

#include "formats/audio_container.hpp"
#include "formats/readers.hpp"
#include "formats/sink.hpp"

namespace skep::formats {
namespace {

using Recording = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

/// Opens by descriptor: given a name, libsndfile would guess headerless formats from the extension.
Recording open_recording(const Source& source, SF_INFO& info) {
  // It takes the current position for the start, and may close the descriptor when it fails, even
  // if told not to. So it gets one of its own.
  const int descriptor = ::open(source.file.path().c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) wire::throw_errno("read", source.name);
  return {sf_open_fd(descriptor, SFM_READ, &info, SF_TRUE), sf_close};
}

void check_length(const Source& source, const SF_INFO& info, Array& array) {
  if (array.rows >= info.frames || info.frames == SF_COUNT_MAX) return;
  const std::string shortfall =
      fmt::format("only {} of its {} samples could be read", array.rows, info.frames);
  // The length of an MP3 file may be no more than an estimate from its bit rate.
  if ((info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG) {
    source.refuse("the file is truncated or damaged: " + shortfall);
  }
  array.notes.push_back(source.note("the file may be truncated: " + shortfall));
}

}  // namespace

std::optional<Array> read_audio(const Source& source, const std::string& scratch_folder) {
  refuse_if_truncated_audio(source);
  SF_INFO info{};
  const Recording recording = open_recording(source, info);
  if (!recording) {
    if (sf_error(nullptr) == SF_ERR_UNRECOGNISED_FORMAT) return std::nullopt;
    source.refuse(fmt::format("the recording is truncated, damaged or of an unsupported kind: {}",
                              sf_strerror(nullptr)));
  }

  Array array{.columns = info.channels, .rate = info.samplerate};
  constexpr int kStepSamples = 1 << 16;
  const int step = kStepSamples / info.channels + 1;
  std::vector<double> samples(static_cast<std::size_t>(step * info.channels));
  Sink sink(scratch_folder);
  for (sf_count_t count = 0;
       (count = sf_readf_double(recording.get(), samples.data(), step)) > 0;) {
    sink.append(
        wire::bytes_of(std::span(samples).first(static_cast<std::size_t>(count * info.channels))));
    array.rows += count;
    if (sf_error(recording.get()) != SF_ERR_NO_ERROR) {
      source.refuse(fmt::format("the file is truncated or damaged after {} samples: {}", array.rows,
                                sf_strerror(recording.get())));
    }
  }
  check_length(source, info, array);
  if (array.rows == 0) source.refuse("the recording has no samples");
  array.data = sink.finish();
  return array;
}

}  // namespace skep::formats
