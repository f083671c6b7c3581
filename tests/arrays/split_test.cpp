// Splits are arithmetic, so these cases plan jobs of full size without running them.

#include <doctest/doctest.h>

#include "jobs/arrays/blocks.hpp"
#include "jobs/arrays/fft.hpp"
#include "jobs/arrays/matmul.hpp"
#include "kernels/fft/fft_kind.hpp"
#include "kernels/matmul/matmul_kind.hpp"
#include "kernels/matmul/split.hpp"
#include "tests/arrays/matrix.hpp"

namespace skep::test {
namespace {

const jobs::Capacity kTwoSlots{.slots = 2, .devices = 2};
const jobs::Capacity kSmallDevices{.slots = 2, .devices = 2, .task_memory = 40 << 20};

jobs::Step plan_fft(std::int64_t signals, std::int64_t length, const jobs::Capacity& capacity) {
  const jobs::FftArgs args{.transform = {signals, length}};
  jobs::Step step;
  kernels::make_fft()->split({.args = wire::to_value(args)}, capacity, step);
  return step;
}

jobs::Step plan_matmul(const jobs::MatmulArgs& args, const jobs::Capacity& capacity) {
  jobs::Step step;
  kernels::make_matmul()->split({.args = wire::to_value(args)}, capacity, step);
  return step;
}

TEST_CASE("a tiny job is one task, however many slots there are") {
  const jobs::Capacity many{.slots = 32, .devices = 4};
  CHECK(plan_fft(2, 10'000, many).summary == "one task, since a split would not be faster");
  CHECK(plan_matmul({200, 200, 200}, many).summary ==
        "one task, since a split would not be faster");
}

TEST_CASE("a job of seconds gives every slot work") {
  const jobs::Capacity eight{.slots = 8, .devices = 3};
  CHECK(plan_fft(1, 1 << 25, eight).opened.at(0).tasks >= 16);
  CHECK(plan_fft(1, 10'000'019, eight).opened.at(0).tasks >= 16);
  CHECK(plan_fft(4000, 4000, eight).opened.at(0).tasks >= 10);
  CHECK(plan_matmul({4096, 4096, 4096}, eight).opened.at(0).tasks >= 8);
  CHECK(plan_matmul({1, 100'000'000, 1}, eight).opened.at(0).tasks >= 16);
}

TEST_CASE("the summary of a split says why") {
  CHECK(plan_matmul({4096, 4096, 4096}, kTwoSlots).summary ==
        "4 strips, to share among 2 slots: about 2s, against 4s as one task");
  CHECK(plan_matmul({64, 64, 64}, {.min_tasks = 8}).summary == "8 strips, as --tasks asks");
  CHECK(plan_matmul({2048, 2048, 2048}, kSmallDevices).summary.ends_with("small in memory"));
  CHECK(plan_fft(1, 1 << 22, kSmallDevices).summary.starts_with("two stages"));
}

TEST_CASE("a product is cut into tiles when B does not fit, and panels when it is mostly inner") {
  const auto square = kernels::split_matmul({2048, 2048, 2048}, 4, kSmallDevices);
  CHECK(square->across > 1);
  CHECK(square->panels == 1);
  const auto deep = kernels::split_matmul({50, 1'000'000, 50}, 4, kSmallDevices);
  CHECK(deep->across == 1);
  CHECK(deep->panels > 1);
}

TEST_CASE("arrays of many GiB can be split for small devices") {
  CHECK_NOTHROW(plan_matmul({20'000, 20'000, 20'000}, kSmallDevices));
  CHECK_NOTHROW(plan_fft(1, 1 << 30, kSmallDevices));
  CHECK_NOTHROW(plan_fft(1, 1'000'000'007, kSmallDevices));
}

TEST_CASE("a job that cannot be split small enough is refused, saying what to do") {
  CHECK_THROWS_WITH_AS(plan_fft(1, std::int64_t{1} << 40, kSmallDevices),
                       doctest::Contains("raise --memory"), wire::BadInput);
  CHECK_THROWS_AS(plan_matmul({10, 10, 10}, {.task_memory = 8}), wire::BadInput);
}

TEST_CASE("a large array is cut into ranges of its file, at whole rows") {
  const auto blocks = jobs::cut_into_blocks(wire::Content::of_file("a.npy", 128, 40'000'000), 8000);
  REQUIRE(blocks.size() == 3);
  std::int64_t offset = 128;
  for (const wire::Content& block : blocks) {
    CHECK(block.path.data == "a.npy");
    CHECK(block.offset == offset);
    CHECK(block.size % 8000 == 0);
    offset += block.size;
  }
  CHECK(offset == 128 + 40'000'000);
}

}  // namespace
}  // namespace skep::test
