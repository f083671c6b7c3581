// A work queue that loses nothing when a worker fails. The workers are threads here, but could as
// well be programs on other devices.

#include <iostream>
#include <thread>
#include <vector>

#include "client/client.hpp"
#include "wire/error.hpp"

using namespace std::chrono_literals;
using skep::client::Space;
using skep::wire::Type;

namespace {

constexpr int kTasks = 5;

void work(const Space& queue) {
  while (auto claim = queue.claim({"square", Type::integer}, 0s)) {
    const auto n = claim->tuple()[1].as<std::int64_t>();
    // The task goes and its result appears in one step, so each task counts exactly once.
    claim->complete({{"result", n, n * n}});
  }
}

}  // namespace

int main() try {
  const Space queue = skep::client::Client::connect().space("example-queue");
  for (int n = 1; n <= kTasks; ++n) queue.out({"square", n});

  // A task that is released returns to the front of the queue. So does one whose holder is killed,
  // once its lease lapses.
  auto claim = queue.claim({"square", Type::integer}).value();
  std::cout << "with one claimed, " << queue.count({"square", Type::integer}) << " tasks wait\n";
  claim.release();

  const std::jthread first(work, queue);
  const std::jthread second(work, queue);
  for (int n = 1; n <= kTasks; ++n) {
    const auto result = queue.in({"result", n, Type::integer}).value();
    std::cout << n << " squared is " << result[2].as<std::int64_t>() << '\n';
  }
} catch (const skep::wire::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
