#pragma once

#include <string>

#include "formats/source.hpp"

namespace skep::formats {

struct Decoding {
  bool installed = true;
  bool succeeded = false;
  /// The first error that it met. It may have gone on after that.
  std::string complaint;
  /// It is an MP3 file that has less than it declares.
  bool cut_short = false;
};

/// Has the `ffmpeg` program write the first sound track of `source` to `wav`, as float64 samples.
/// It can open no other file and no address, whatever `source` holds.
Decoding decode_with_ffmpeg(const Source& source, const std::string& wav);

}  // namespace skep::formats
