#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/source.hpp"

namespace skep::formats {

/// Throws `BadInput` if `source` is a WAV, RF64, Wave64, AIFF, CAF or AU file whose header is at
/// odds with its sound. libsndfile and FFmpeg would both read some of it, and report success. Gives
/// notes.
std::vector<std::string> check_audio_container(const Source& source);

/// Whether `marker` is anywhere in the file but at its first place.
bool occurs_again(const Source& source, std::string_view marker);

}  // namespace skep::formats
