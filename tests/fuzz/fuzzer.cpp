// libFuzzer's way into the target that $SKEP_FUZZ_TARGET names. Without one, it lists them.

#include <fmt/core.h>

#include <algorithm>

#include "tests/fuzz/targets.hpp"
#include "wire/file.hpp"

namespace {

const skep::fuzz::Target* chosen = nullptr;

}  // namespace

/// The last argument is the corpus's folder, which gets the seeds, or else one input to replay.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const char* name = std::getenv("SKEP_FUZZ_TARGET");
  for (const skep::fuzz::Target& target : skep::fuzz::all_targets()) {
    if (name == nullptr) fmt::print("{}\n", target.name);
    if (name != nullptr && target.name == name) chosen = &target;
  }
  if (chosen == nullptr) std::exit(name == nullptr ? 0 : 2);
  const std::string corpus = (*argv)[*argc - 1];
  if (!corpus.ends_with('/')) return 0;
  skep::wire::make_folders(corpus);
  int number = 0;
  for (const std::string& seed : chosen->seeds())
    skep::wire::File::create(fmt::format("{}seed-{}", corpus, ++number)).write(seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
