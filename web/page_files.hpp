#pragma once

#include <optional>
#include <string_view>

namespace skep::web {

/// A file of web/page/, or openapi.yaml. The build compiles them in.
std::optional<std::string_view> page_file(std::string_view name);

}  // namespace skep::web
