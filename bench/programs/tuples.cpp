// Usage: bench_tuples out|in CLIENTS EACH DEPTH
//
// Each client, with a connection of its own, writes or takes EACH tuples, DEPTH at a time. It
// prints the seconds that this took, and the sum of the tuples' numbers.

#include <future>
#include <iostream>
#include <numeric>
#include <skep/client.hpp>

namespace {

std::int64_t write_tuples(const skep::Space& space, std::int64_t count, std::size_t depth) {
  std::vector<std::tuple<std::string, std::int64_t>> tuples;
  for (std::int64_t number = 0; number < count; ++number) {
    tuples.emplace_back("n", number);
    if (tuples.size() == depth || number == count - 1) space.out_all(std::exchange(tuples, {}));
  }
  return count * (count - 1) / 2;
}

std::int64_t take_tuples(const skep::Space& space, std::int64_t count, std::size_t depth) {
  std::int64_t sum = 0;
  while (count > 0) {
    const auto numbers = space.in_up_to(std::min(depth, static_cast<std::size_t>(count)), "n",
                                        skep::any<std::int64_t>);
    sum += std::reduce(numbers.begin(), numbers.end());
    count -= std::ssize(numbers);
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto work = words.at(0) == "out" ? write_tuples : take_tuples;
  std::vector<skep::Space> spaces;
  while (spaces.size() < std::stoul(words.at(1))) spaces.push_back(skep::Client().space("bench"));

  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<std::int64_t>> sums;
  sums.reserve(spaces.size());
  for (const skep::Space& space : spaces) {
    sums.push_back(std::async(std::launch::async, work, space, std::stol(words.at(2)),
                              std::stoul(words.at(3))));
  }
  std::int64_t sum = 0;
  for (auto& each : sums) sum += each.get();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::cout << took.count() << ' ' << sum << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
