#include "formats/zip.hpp"

#include <doctest/doctest.h>

#include <string>

namespace skep::formats {
namespace {

TEST_CASE("a zip archive gives back more members than its count can hold") {
  constexpr int kMembers = 0xFFFF + 2;
  const wire::TempFolder folder;
  wire::File::create(folder / "member").write("");
  const wire::File member = wire::File::open(folder / "member");
  const wire::File archive = wire::File::create(folder / "archive");
  ZipWriter zip(archive);
  for (int i = 0; i < kMembers; ++i) zip.add(std::to_string(i), member);
  zip.finish();

  int in_order = 0;
  const auto place = [&](const std::string& name) {
    if (name == std::to_string(in_order)) ++in_order;
    return wire::File::open(folder / "member");
  };
  unpack_zip(folder / "archive", place, [](const wire::File& /*file*/) {});
  CHECK(in_order == kMembers);
}

}  // namespace
}  // namespace skep::formats
