// Eight processes that only meet at barriers. The answer is the last superstep that each reached.

#include <skep/bsp.hpp>

struct Empty {
  std::int64_t supersteps = 0;
  SKEP_FIELDS(supersteps)

  using State = std::int64_t;

  static int split(const skep::Capacity& /*capacity*/) { return 8; }
  skep::Next superstep(skep::Process& process, State& reached) const {
    if (process.superstep() + 1 < supersteps) return process.barrier();
    reached = process.superstep() + 1;
    return process.finish();
  }
  static std::vector<State> compose(std::vector<State> reached) { return reached; }
};

int main() { return skep::serve({skep::bsp<Empty>("empty")}); }
