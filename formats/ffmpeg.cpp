#include "formats/ffmpeg.hpp"

#include "wire/process.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

/// Formats that hold their own sound. Playlists and scripts, such as hls and concat, are not here.
constexpr const char* kDemuxers =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,tta,w64,"
    "wav,wv";

std::string first_error(const std::string& log) {
  for (const std::string& line : wire::split(log, '\n')) {
    for (const std::string_view level : {"[error] ", "[fatal] "}) {
      if (const std::size_t at = line.find(level); at != std::string::npos)
        return line.substr(at + level.size());
    }
  }
  return {};
}

}  // namespace

Decoding decode_with_ffmpeg(const Source& source, const std::string& wav) {
  // clang-format off
  const wire::Finished finished = wire::run_tool({
      "ffmpeg", "-nostdin", "-loglevel", "level+warning",
      "-protocol_whitelist", "file", "-format_whitelist", kDemuxers,
      "-i", "file:" + source.file.path(),
      // Joined recordings start their times anew, so the samples are simply counted.
      "-map", "0:a:0", "-filter:a", "asetpts=N/SR/TB", "-map_metadata", "-1",
      "-codec:a", "pcm_f64le", "-f", "wav", "-rf64", "auto", "-y", "file:" + wav});
  // clang-format on
  std::string complaint = first_error(finished.complaint);
  if (complaint.empty() && !finished.succeeded) complaint = finished.complaint;
  return {finished.started, finished.succeeded, wire::printable(complaint),
          finished.complaint.find("filesize and duration do not match") != std::string::npos};
}

}  // namespace skep::formats
