// A master and workers that count primes, and share nothing but a tuple space. Start any number of
// workers on any devices, and stop any of them at any time.
//
//   ./linda worker
//   ./linda master

#include <iostream>
#include <skep/client.hpp>

using skep::any;

namespace {

constexpr int kRanges = 20;
constexpr int kWidth = 50'000;

bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

[[noreturn]] void worker(const skep::Space& space) {
  for (;;) {
    // If this process dies before it completes the claim, another gets the range.
    auto range = space.claim("range", any<int>, any<int>);
    const auto [first, end] = *range;
    int primes = 0;
    for (int number = first; number < end; ++number) primes += is_prime(number) ? 1 : 0;
    range.complete("primes", first, primes);
  }
}

void master(const skep::Space& space) {
  for (int i = 0; i < kRanges; ++i) space.out("range", i * kWidth, (i + 1) * kWidth);
  int total = 0;
  for (int i = 0; i < kRanges; ++i) total += space.in("primes", i * kWidth, any<int>);
  std::cout << total << " primes below " << kRanges * kWidth << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string role = argc == 2 ? argv[1] : "";
  if (role != "master" && role != "worker") throw skep::BadInput("usage: linda master|worker");
  (role == "master" ? master : worker)(skep::Client().space("primes"));
} catch (const skep::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
