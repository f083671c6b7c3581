#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>

#include "tests/support/skip.hpp"

namespace skep::test {
namespace {

constexpr int kSkippedExit = 77;
bool skipped = false;

}  // namespace

void skip(std::string_view why) {
  fmt::print("skipped: {}\n", why);
  skipped = true;
}

std::optional<std::string> samples_or_skip() {
  const char* folder = std::getenv("SKEP_SAMPLES");
  if (folder != nullptr && *folder != '\0') return folder;
  skip("SKEP_SAMPLES does not name a folder of sample files");
  return std::nullopt;
}

}  // namespace skep::test

int main(int argc, char** argv) {
  const int failed = doctest::Context(argc, argv).run();
  return failed == 0 && skep::test::skipped ? skep::test::kSkippedExit : failed;
}
