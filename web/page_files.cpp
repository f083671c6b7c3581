#include "web/page_files.hpp"

#include <map>

namespace skep::web {

std::optional<std::string_view> page_file(std::string_view name) {
  using namespace std::string_view_literals;
  static const std::map<std::string_view, std::string_view> kFiles{
#include <page_files.inc>
  };
  const auto found = kFiles.find(name);
  return found == kFiles.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace skep::web
