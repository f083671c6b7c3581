// A user's kernel program, whose tasks each give the term of term.cpp. That is built twice, both
// into the program and as a library.

#include <numeric>
#include <skep/kind.hpp>
#include <thread>

int term();

namespace {

struct Sum {
  int tasks = 20;
  SKEP_FIELDS(tasks)

  [[nodiscard]] int split(const skep::Capacity& /*capacity*/) const { return tasks; }
  static int execute(const skep::Task& /*task*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    return term();
  }
  static int compose(const std::vector<int>& terms) {
    return std::reduce(terms.begin(), terms.end());
  }
};

}  // namespace

int main() { return skep::serve({skep::kind<Sum>("sum")}); }
