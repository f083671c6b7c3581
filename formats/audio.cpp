// libsndfile reads what it is known to read whole. FFmpeg decodes the rest into a file that
// libsndfile then reads.

#include <fcntl.h>
#include <fmt/core.h>
#include <sndfile.h>

#include <memory>

#include "formats/audio_container.hpp"
#include "formats/encoding.hpp"
#include "formats/ffmpeg.hpp"
#include "formats/readers.hpp"
#include "formats/sink.hpp"
#include "wire/error.hpp"

namespace skep::formats {
namespace {

using namespace std::string_view_literals;

/// What libsndfile makes of a file.
class Recording {
 public:
  /// One that is left to FFmpeg unopened.
  Recording() = default;
  /// Opens by descriptor: given a name, it would guess headerless formats from the extension.
  explicit Recording(const std::string& path) {
    // It takes the current position for the start, and may close the descriptor when it fails, even
    // if told not to. So it gets one of its own.
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) wire::throw_errno("read", path);
    file_.reset(sf_open_fd(descriptor, SFM_READ, &info_, SF_TRUE));
    is_known_ = file_ || sf_error(nullptr) != SF_ERR_UNRECOGNISED_FORMAT;
  }

  /// It has recognised the format, whether or not it can read this file.
  [[nodiscard]] bool is_known() const { return is_known_; }
  [[nodiscard]] bool is(int type) const {
    return file_ && (info_.format & SF_FORMAT_TYPEMASK) == type;
  }
  /// Nothing if the file does not say.
  [[nodiscard]] std::optional<std::int64_t> declared_length() const {
    return info_.frames == SF_COUNT_MAX ? std::nullopt : std::optional(info_.frames);
  }

  /// Nothing unless it has samples, and all that the file declares can be read.
  std::optional<Array> read(const std::string& scratch_folder) {
    if (!file_) return std::nullopt;
    Array array{.columns = info_.channels, .rate = info_.samplerate};
    constexpr int kStepSamples = 1 << 16;
    const int step = kStepSamples / info_.channels + 1;
    std::vector<double> samples(static_cast<std::size_t>(step * info_.channels));
    Sink sink(scratch_folder);
    for (sf_count_t count = 0; (count = sf_readf_double(file_.get(), samples.data(), step)) > 0;) {
      if (sf_error(file_.get()) != SF_ERR_NO_ERROR) return std::nullopt;
      sink.append(wire::bytes_of(
          std::span(samples).first(static_cast<std::size_t>(count * info_.channels))));
      array.rows += count;
    }
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR || array.rows < declared_length().value_or(1) ||
        array.rows == 0) {
      return std::nullopt;
    }
    array.data = sink.finish();
    return array;
  }

 private:
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
  bool is_known_ = true;
};

/// libsndfile's MP3 decoder prints warnings as it opens a file, so it is not asked.
bool is_mp3(const Source& source) {
  const std::string start = source.bytes(0, 3);
  return start == "ID3" || (start.size() == 3 && start[0] == '\xff' && (start[1] & 0xe6) == 0xe2);
}

/// Or M4A, or 3GP.
bool is_mp4(const Source& source) { return source.bytes(4, 4) == "ftyp"; }

/// libsndfile stops at a guessed length in MP3, and after the first of several joined streams.
bool would_be_read_in_part(const Source& source, const Recording& recording) {
  if (recording.is(SF_FORMAT_OGG))
    return !recording.declared_length() || occurs_again(source, "OggS\0\2"sv);
  return recording.is(SF_FORMAT_MPEG);
}

std::optional<Array> read_with_ffmpeg(const Source& source, const Recording& original,
                                      const std::string& scratch_folder) {
  const wire::TempFolder folder(scratch_folder);
  const Decoding decoding = decode_with_ffmpeg(source, folder / "sound");
  if (!decoding.installed) {
    source.refuse(
        original.is_known()
            ? "this recording is compressed, truncated or was never closed, so reading it takes "
              "the ffmpeg program; install that"
            : "this is not a .npy file, a table or a Matrix Market file. If it is a recording, "
              "reading it takes the ffmpeg program; install that");
  }
  if (!decoding.succeeded && !original.is_known() && !is_mp4(source)) return std::nullopt;
  // A lossy stream may have tags or junk between its frames, but a lossless one has no excuse.
  if (!decoding.succeeded || (original.is(SF_FORMAT_FLAC) && !decoding.complaint.empty()))
    source.refuse("the recording is truncated or damaged: " + decoding.complaint);

  std::optional<Array> array = Recording(folder / "sound").read(scratch_folder);
  if (!array) source.refuse("the recording is truncated, or has no samples");
  if (!decoding.complaint.empty()) {
    array->notes.push_back(
        source.note("left out what FFmpeg could not decode: " + decoding.complaint));
  } else if (original.is(SF_FORMAT_FLAC) && array->rows < original.declared_length()) {
    array->notes.push_back(source.note(fmt::format("it has {} of the {} samples that it declares",
                                                   array->rows, *original.declared_length())));
  } else if (decoding.cut_short) {
    array->notes.push_back(source.note("it is shorter than it declares, so it may be truncated"));
  } else if (original.is(SF_FORMAT_OGG) && !original.declared_length()) {
    array->notes.push_back(source.note("it has no proper end, so it may be truncated"));
  }
  return array;
}

}  // namespace

std::optional<Array> read_audio(const Source& source, const std::string& scratch_folder) {
  const std::vector<std::string> notes = check_audio_container(source);
  Recording recording = is_mp3(source) ? Recording() : Recording(source.file.path());
  if (!recording.is_known() && is_flawed_text(source)) return std::nullopt;
  // FFmpeg too leaves some of these out without a word.
  if ((recording.is(SF_FORMAT_FLAC) && occurs_again(source, "fLaC\0\0\0\x22"sv)) ||
      (is_mp4(source) && occurs_again(source, source.bytes(4, 8))))
    source.refuse(
        "it is several recordings joined with cat; join them with a program such as ffmpeg");
  std::optional<Array> array;
  if (!would_be_read_in_part(source, recording)) array = recording.read(scratch_folder);
  if (!array) array = read_with_ffmpeg(source, recording, scratch_folder);
  if (array) array->notes.insert(array->notes.end(), notes.begin(), notes.end());
  return array;
}

}  // namespace skep::formats
