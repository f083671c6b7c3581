// Heat spreads along a rod whose left end is hot and whose right end is cold. Each process has a
// stretch of it, and tells its neighbours the temperature at its ends.
//
//   skep submit heat cells=40 steps=100 processes=4 --kernel ./heat

#include <skep/bsp.hpp>

struct Heat {
  int cells = 40;
  int steps = 100;
  int processes = 4;
  SKEP_FIELDS(cells, steps, processes)

  using State = skep::Packed<double>;

  [[nodiscard]] int split(const skep::Capacity& /*capacity*/) const {
    return std::min(processes, cells);
  }

  skep::Next superstep(skep::Process& process, State& rod) const {
    const std::int64_t id = process.id();
    if (process.superstep() == 0) {
      rod.resize(static_cast<std::size_t>(cells * (id + 1) / process.count() -
                                          cells * id / process.count()));
    } else {
      double left = 100;
      double right = 0;
      for (const auto& [from, edge] : process.receive<double>()) (from < id ? left : right) = edge;
      for (std::size_t i = 0; i < rod.size(); ++i) {
        const double after = i + 1 < rod.size() ? rod[i + 1] : right;
        left = std::exchange(rod[i], (left + 2 * rod[i] + after) / 4);
      }
    }
    if (process.superstep() >= steps) return process.finish();
    if (id > 0) process.send(id - 1, rod.front());
    if (id + 1 < process.count()) process.send(id + 1, rod.back());
    return process.barrier();
  }

  static std::vector<double> compose(const std::vector<State>& stretches) {
    std::vector<double> rod;
    for (const State& stretch : stretches) rod.insert(rod.end(), stretch.begin(), stretch.end());
    return rod;
  }
};

int main() { return skep::serve({skep::bsp<Heat>("heat")}); }
