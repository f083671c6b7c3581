#pragma once

#include "formats/source.hpp"

namespace skep::formats {

/// Throws `BadInput` if `source` is a WAV, RF64, Wave64, AIFF, CAF, AU or Ogg file that ends before
/// its sound does. libsndfile would read what is there and report success.
void refuse_if_truncated_audio(const Source& source);

}  // namespace skep::formats
