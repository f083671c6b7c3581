// A user's kernel program, whose kinds do what a test asks of them.

#include <csignal>
#include <filesystem>
#include <fstream>
#include <skep/bsp.hpp>
#include <thread>
#include <utility>

namespace {

using namespace std::chrono_literals;

std::string device() { return std::filesystem::path(std::getenv("SKEP_HOME")).filename(); }

struct Faulty {
  std::string fault;
  std::string where;
  SKEP_FIELDS(fault, where)

  void misbehave(const std::string& here) const {
    if (here != where) return;
    if (fault == "crash") std::raise(SIGSEGV);
    if (fault == "exit") std::exit(0);
    if (fault == "throw") throw std::runtime_error("out of cheese");
    if (fault == "refuse") throw skep::BadInput("not that");
    if (fault == "lack") throw skep::Unable("it has no dongle");
    while (fault == "hang") std::this_thread::sleep_for(1s);
  }
  [[nodiscard]] int split(const skep::Capacity& /*capacity*/) const {
    return misbehave("split"), 2;
  }
  [[nodiscard]] int execute(const skep::Task& /*task*/) const { return misbehave("execute"), 0; }
  [[nodiscard]] int compose(const std::vector<int>& /*results*/) const {
    return misbehave("compose"), 0;
  }

  using State = int;
  skep::Next superstep(skep::Process& process, int& /*state*/) const {
    if (process.superstep() == 0) return process.barrier();
    misbehave("superstep");
    if (fault == "stray") process.send(2, "hello");
    return process.finish();
  }
};

/// Each result is padding and the input, which a process works out once. The answer is their sizes.
struct Padded {
  std::int64_t tasks = 0;
  std::size_t bytes = 0;
  SKEP_FIELDS(tasks, bytes)

  struct Result {
    std::int64_t index = 0;
    std::string padding;
    SKEP_FIELDS(index, padding)
  };

  [[nodiscard]] std::int64_t split(const skep::Capacity& /*capacity*/) const { return tasks; }
  [[nodiscard]] Result execute(const skep::Task& task) const {
    static const std::string kPadding = std::string(bytes, 'x') + std::string(task.input(0));
    return {task.index(), kPadding};
  }
  static std::vector<std::size_t> compose(const std::vector<Result>& results) {
    std::vector<std::size_t> sizes;
    for (const Result& result : results) {
      if (result.index != std::ssize(sizes)) throw skep::BadInput("the results are out of order");
      sizes.push_back(result.padding.size());
    }
    return sizes;
  }
};

/// Notes each device that it runs on, until the file `go` is there.
struct Patient {
  std::string saved;
  std::string go;
  SKEP_FIELDS(saved, go)

  static int split(const skep::Capacity& /*capacity*/) { return 1; }
  [[nodiscard]] std::string execute(const skep::Task& task) const {
    std::string visited = task.resume(std::string()) + device() + " ";
    for (; !std::filesystem::exists(go); std::this_thread::sleep_for(10ms)) {
      task.checkpoint(visited);
      std::ofstream(saved + device()).flush();
    }
    return visited;
  }
  static std::string compose(const std::vector<std::string>& results) { return results.at(0); }
};

/// Tasks that take no time, but for the one with the index `odd`, which is faulty or else patient.
/// The answer is what that one gave.
struct Brief {
  std::int64_t odd = 0;
  std::string fault;
  Patient patient;
  SKEP_FIELDS(odd, fault, patient)

  static int split(const skep::Capacity& /*capacity*/) { return 6000; }
  [[nodiscard]] std::string execute(const skep::Task& task) const {
    if (task.index() != odd) return std::to_string(task.index());
    Faulty{.fault = fault}.misbehave({});
    return patient.execute(task);
  }
  [[nodiscard]] std::string compose(const std::vector<std::string>& results) const {
    for (std::size_t index = 0; index < 6000; ++index) {
      if (std::cmp_not_equal(index, odd) && results.at(index) != std::to_string(index))
        throw skep::BadInput("the results are out of order");
    }
    return results.at(static_cast<std::size_t>(odd));
  }
};

/// The answer says where each process ran each superstep. From `from` on, the device `slow` takes
/// ten times as long. In the superstep `from`, the device `stuck` leaves a mark and never goes on.
struct Paced {
  std::int64_t from = 0;
  std::int64_t supersteps = 0;
  std::string slow;
  std::string stuck;
  std::string mark;
  SKEP_FIELDS(from, supersteps, slow, stuck, mark)

  using State = std::vector<std::string>;
  static int split(const skep::Capacity& /*capacity*/) { return 6; }
  skep::Next superstep(skep::Process& process, State& places) const {
    for (const auto& [sender, number] : process.receive<std::int64_t>())
      places.push_back(number == std::ssize(places) ? device() : "?");
    if (process.superstep() == from && device() == stuck) {
      std::ofstream(mark).flush();
      std::this_thread::sleep_for(1h);
    }
    std::this_thread::sleep_for(process.superstep() >= from && device() == slow ? 1000ms : 100ms);
    if (process.superstep() == supersteps) return process.finish();
    process.send((process.id() + 1) % process.count(), process.superstep());
    return process.barrier();
  }
  static std::vector<State> compose(std::vector<State> places) { return places; }
};

/// Two messages go round processes that have all finished.
struct Baton {
  using State = std::string;
  static int split(const skep::Capacity& /*capacity*/) { return 3; }
  static skep::Next superstep(skep::Process& process, std::string& heard) {
    for (const auto& [from, word] : process.receive<std::string>())
      heard += std::to_string(from) + word;
    if (process.id() == process.superstep() % 3 && process.superstep() < 4) {
      for (const char* word : {"a", "b"}) process.send((process.id() + 1) % 3, word);
    }
    return process.finish();
  }
  static std::vector<State> compose(std::vector<State> heard) { return heard; }
};

}  // namespace

int main() {
  return skep::serve({skep::kind<Faulty>("faulty"), skep::bsp<Faulty>("faulty-bsp"),
                      skep::kind<Padded>("padded"), skep::kind<Patient>("patient"),
                      skep::kind<Brief>("brief"), skep::bsp<Paced>("paced"),
                      skep::bsp<Baton>("baton")});
}
