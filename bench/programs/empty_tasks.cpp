// Tasks that only return their own indexes. The answer is the sum of those.

#include <numeric>
#include <skep/kind.hpp>

struct EmptyTasks {
  std::int64_t tasks = 0;
  SKEP_FIELDS(tasks)

  [[nodiscard]] std::int64_t split(const skep::Capacity& /*capacity*/) const { return tasks; }
  static std::int64_t execute(const skep::Task& task) { return task.index(); }
  static std::int64_t compose(const std::vector<std::int64_t>& indexes) {
    return std::reduce(indexes.begin(), indexes.end());
  }
};

int main() { return skep::serve({skep::kind<EmptyTasks>("empty")}); }
