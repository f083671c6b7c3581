// Real processes are killed and stopped in the middle of real jobs.

#include <fmt/core.h>

#include <algorithm>

#include "tests/system/test_grid.hpp"

namespace skep::test {
namespace {

/// A product of two matrices of whole numbers, whose every entry is known exactly.
class Product {
 public:
  explicit Product(TestGrid& grid) : grid_(grid) {
    // With A[i][k] = i + k and B[k][j] = k - j, the sums over k have closed forms.
    constexpr std::int64_t kN = 300;
    constexpr std::int64_t kSum = kN * (kN - 1) / 2;
    constexpr std::int64_t kSquares = (kN - 1) * kN * (2 * kN - 1) / 6;
    std::string a;
    std::string b;
    for (std::int64_t i = 0; i < kN; ++i) {
      for (std::int64_t j = 0; j < kN; ++j) {
        const char end = j + 1 < kN ? ',' : '\n';
        a += fmt::format("{}{}", i + j, end);
        b += fmt::format("{}{}", i - j, end);
        expected_ += fmt::format("{}.0{}", (i - j) * kSum + kSquares - kN * i * j, end);
      }
    }
    write_file(grid / "a.csv", a);
    write_file(grid / "b.csv", b);
  }

  /// Returns once some tasks are done and many are not. The workers are then stopped, so that the
  /// job stays that way until `finish`.
  void start(const Words& workers) {
    workers_ = workers;
    signal_workers(SIGSTOP);
    client = grid_.start({"matmul", "a.csv", "b.csv", "--tasks", "300", "--id", "product"});
    eventually("the job is posted", [&] { return grid_.skep({"status", "product"}).exit == 0; });
    Status status;
    eventually("a task is done", [&] {
      signal_workers(SIGCONT);
      grid_.skep({"--version"});  // The workers run for as long as this takes.
      signal_workers(SIGSTOP);
      status = grid_.status("product");
      return status.tasks.done > 0;
    });
    REQUIRE(status.tasks.done < status.tasks.total);
  }

  void finish() {
    signal_workers(SIGCONT);
    const Ended ended = client ? client->wait() : grid_.skep({"result", "product"});
    CHECK_MESSAGE(ended.exit == 0, ended.err);
    CHECK((ended.out == expected_));
    const Status status = grid_.status("product");
    std::int64_t counted = 0;
    for (const Status::Device& device : status.devices) counted += device.tasks;
    CHECK(counted == status.tasks.total);
  }

  std::unique_ptr<Process> client;

 private:
  void signal_workers(int signal) {
    for (const std::string& name : workers_) grid_.device(name).signal(signal);
  }

  TestGrid& grid_;
  Words workers_;
  std::string expected_;
};

/// A command that notes its start, waits for the test's word, and prints its item.
Words gated_job(const TestGrid& grid, const std::string& range) {
  return {"run",
          "--range",
          range,
          "--shell",
          "--",
          fmt::format("echo {{}} >> {}; {}; echo {{}}", grid.mark("starts"),
                      until_exists(grid.mark("go")))};
}

void await_starts(const TestGrid& grid, std::int64_t count) {
  eventually("the tasks have started", [&] { return count_lines(grid.mark("starts")) >= count; });
}

TEST_CASE("a product is still right when a worker, the server or the client is killed mid-job") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a");
  grid.start_worker("b");
  Product product(grid);
  product.start({"a", "b"});
  SUBCASE("a worker") { grid.kill("a"); }
  SUBCASE("the server") {
    grid.kill("root");
    grid.restart("root");
  }
  SUBCASE("the client") { product.client.reset(); }
  product.finish();
}

TEST_CASE("a product is still right when its composer is killed mid-job") {
  TestGrid grid({"--roles", "space"});
  grid.start_worker("a");
  grid.start_worker("first", {"--roles", "composer"});
  Product product(grid);
  product.start({"a"});
  grid.start_worker("second", {"--slots", "0"});
  grid.kill("first");
  product.finish();
  CHECK(grid.status("product").composer == "second");
}

TEST_CASE("both workers take part in a job that lasts") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a");
  grid.start_worker("b");
  const Ended ended = grid.skep({"factor", "(2^89-1)*(2^107-1)", "--id", "sieve"});
  CHECK(ended.out.ends_with(": 618970019642690137449562111 162259276829213363391578010288127\n"));
  CHECK(grid.status("sieve").devices.size() == 2);
}

TEST_CASE("tasks on live workers are not rerun when the server is killed or stopped") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a", {"--allow-commands", "--slots", "2", "--lease", "4s"});
  const auto client = grid.start(gated_job(grid, "1..2"));
  await_starts(grid, 2);
  grid.start_worker("idle", {"--allow-commands"});
  bool killed = false;
  SUBCASE("killed") {
    grid.kill("root");
    killed = true;
  }
  SUBCASE("stopped") { grid.device("root").signal(SIGSTOP); }
  write_file(grid.mark("go"), "");
  eventually("the worker has noticed",
             [&] { return grid.device("a").err().find("cannot reach") != std::string::npos; });
  killed ? static_cast<void>(grid.restart("root")) : grid.device("root").signal(SIGCONT);
  CHECK(client->wait().out == "1\n2\n");
  CHECK(count_lines(grid.mark("starts")) == 2);
}

TEST_CASE("a stopped worker's task is offered again, and counts once when both finish") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("sleeper", {"--allow-commands"});
  const std::string job = grid.post(gated_job(grid, "7..7"));
  await_starts(grid, 1);
  grid.device("sleeper").signal(SIGSTOP);
  grid.start_worker("awake", {"--allow-commands"});
  await_starts(grid, 2);
  write_file(grid.mark("go"), "");
  CHECK(grid.skep({"result", job}).out == "7\n");

  grid.device("sleeper").signal(SIGCONT);
  CHECK(grid.skep({"run", "--on", "sleeper", "--", "echo", "back"}).out == "back\n");
  const Status status = grid.status(job);
  CHECK(status.tasks.done == 1);
  CHECK(status.devices.at(0).name == "awake");
}

TEST_CASE("a worker that gets SIGTERM hands its task back at once, and exits 0") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("leaving", {"--allow-commands", "--lease", "1h"});
  const std::string job = grid.post(gated_job(grid, "1..1"));
  await_starts(grid, 1);
  grid.device("leaving").signal(SIGTERM);
  CHECK_EXIT(grid.device("leaving").wait(), 0);
  write_file(grid.mark("go"), "");
  grid.start_worker("staying", {"--allow-commands"});
  CHECK(grid.skep({"result", job}).out == "1\n");
}

TEST_CASE("a task still succeeds after its device is killed ten times") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("flaky", {"--allow-commands", "--lease", "1s"});
  const std::string job = grid.post(gated_job(grid, "1..1"));
  for (int loss = 1; loss <= 10; ++loss) {
    await_starts(grid, loss);
    eventually("it is in the logbook", [&] { return exists(grid.home("flaky") + "/underway"); });
    grid.kill("flaky");
    grid.restart("flaky");
  }
  write_file(grid.mark("go"), "");
  CHECK(grid.skep({"result", job}).out == "1\n");
}

TEST_CASE("a task that crashes by itself stops after three tries, and says why") {
  TestGrid grid({"--slots", "0"});
  grid.start_worker("a", {"--allow-commands"});
  grid.start_worker("b", {"--allow-commands"});
  const Ended ended = grid.skep(
      {"run", "--range", "1..2", "--shell", "--",
       fmt::format("[ {{}} = 2 ] && exec echo fine; echo $PWD >> {}; echo oh no >&2; kill -SEGV $$",
                   grid.mark("tries"))});
  CHECK_EXIT(ended, 1);
  CHECK(ended.out == "fine\n");
  for (const char* text : {"  1 (on ", "failed 3 times", "signal 11", "oh no"})
    CHECK_MESSAGE(ended.said(text), ended.err);
  CHECK(count_lines(grid.mark("tries")) == 3);
}

}  // namespace
}  // namespace skep::test
