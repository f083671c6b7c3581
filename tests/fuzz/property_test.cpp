// The fuzz targets, on seeded mutations of their seeds.

#include <doctest/doctest.h>

#include <random>

#include "tests/fuzz/targets.hpp"
#include "wire/text.hpp"

namespace skep::fuzz {
namespace {

std::string mutated(const Seeds& seeds, std::mt19937_64& random) {
  constexpr auto kAwkward = std::to_array<std::string_view>(
      {"-1", "9223372036854775807", "4294967296", "1e999", "\xff\xff\xff\xff",
       "\xdd\xff\xff\xff\xff", "\xcf", "\"", "\n", "((((", "^9"});
  std::string text = seeds[random() % seeds.size()];
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const std::size_t place = random() % text.size();
    const std::string& other = seeds[random() % seeds.size()];
    switch (random() % 6) {
      case 0:
        text[place] = static_cast<char>(random());
        break;
      case 1:
        text[place] = static_cast<char>(text[place] ^ 1 << random() % 8);
        break;
      case 2:
        text.erase(place, 1 + random() % 8);
        break;
      case 3:
        text.insert(place, kAwkward[random() % kAwkward.size()]);
        break;
      case 4:
        text.insert(place, other, random() % other.size(), random() % 24);
        break;
      default:
        text.resize(place);
    }
  }
  return text;
}

TEST_CASE("every parser takes its seeds, and keeps its properties on mutations of them") {
  for (const Target& target : all_targets()) {
    CAPTURE(std::string(target.name));
    const Seeds seeds = target.seeds();
    for (const std::string& seed : seeds) CHECK_MESSAGE(target.run(seed), wire::printable(seed));
    std::mt19937_64 random(1);
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
      const std::string input = mutated(seeds, random);
      CHECK_NOTHROW_MESSAGE(refused += int{!target.run(input)}, wire::printable(input));
    }
    CHECK(refused > 0);
  }
}

}  // namespace
}  // namespace skep::fuzz
