#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skep::test {

/// Has CTest report the running case as skipped, unless it fails. The caller then returns.
void skip(std::string_view why);

/// The folder of public sample files that $SKEP_SAMPLES names. Without one, skips the case.
std::optional<std::string> samples_or_skip();

}  // namespace skep::test
