// Usage: bench_blobs FILE COPY
//
// Uploads FILE as a blob, downloads that as COPY, and prints the seconds that each took.

#include <iostream>
#include <skep/client.hpp>

int main(int argc, char** argv) try {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  const std::vector<std::string> paths(argv + 1, argv + argc);
  const skep::Client grid;
  const auto start = Clock::now();
  const skep::Blob blob = grid.put_file(paths.at(0));
  const auto uploaded = Clock::now();
  grid.get_file(blob, paths.at(1));
  std::cout << Seconds(uploaded - start).count() << ' ' << Seconds(Clock::now() - uploaded).count()
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
