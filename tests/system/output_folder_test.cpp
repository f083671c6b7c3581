#include "jobs/run/output_folder.hpp"

#include <doctest/doctest.h>

#include "tests/system/process.hpp"

namespace skep::test {
namespace {

// No real command can make such names, so they are given as a dishonest worker would send them.
TEST_CASE("a returned name that is absolute or climbs is refused") {
  const wire::TempFolder root;
  jobs::run::OutputFolder folder(root / "a/out");
  for (const std::string& name :
       Words{"../x", "sub/../../x", root / "x", "", ".", "a//b", std::string("a\0/b", 4)}) {
    CHECK_THROWS_AS(folder.place({name, wire::Content::of("data"), false, 1}), wire::BadInput);
  }
  CHECK_FALSE(folder.place({"sub/..x", wire::Content::of("data"), false, 1}).clash);
  CHECK(files_below(root.path()) == Words{"a/out/sub/..x"});
}

}  // namespace
}  // namespace skep::test
