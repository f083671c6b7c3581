// A user's kernel program, which is built twice: its tasks each give TERM.

#include <numeric>
#include <skep/kind.hpp>
#include <thread>

namespace {

struct Sum {
  int tasks = 20;
  SKEP_FIELDS(tasks)

  [[nodiscard]] int split(const skep::Capacity& /*capacity*/) const { return tasks; }
  static int execute(const skep::Task& /*task*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    return TERM;
  }
  static int compose(const std::vector<int>& terms) {
    return std::reduce(terms.begin(), terms.end());
  }
};

}  // namespace

int main() { return skep::serve({skep::kind<Sum>("sum")}); }
