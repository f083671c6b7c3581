// Prints the seconds that one synced `out` takes, over as many as the argument says, one by one.

#include <iostream>
#include <skep/client.hpp>

int main(int argc, char** argv) try {
  const int count = argc == 2 ? std::stoi(argv[1]) : 1;
  const skep::Space space = skep::Client().space("bench");
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) space.out("n", i);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::cout << took.count() / count << '\n';
  return space.count("n", skep::any<int>) == count ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
